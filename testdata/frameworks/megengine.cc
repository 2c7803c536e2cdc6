// Imitates MegEngine's dispatch, with its names and layouts: those after 1.13, or with LAYOUT_1_8
// those of 1.8. OLD_SPELLING uses the names that its gdb script looks for. The mode says where the
// main thread crashes: in the innermost transformation (the default), `fallback`, `apply`, `event`;
// by a `throw` in that transformation or in a `helper` of it; or before dispatch, with `values` to
// print.
#include <cxxabi.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <typeindex>
#include <vector>

#include "fixture.h"
#include "megengine_containers.h"

#ifdef OLD_SPELLING
#define Transformation Transform
#define apply_transformation apply_transform
#endif

namespace megdnn {

struct DType {
  struct Trait {
    const char *name;
    uint16_t size_log, low_bit;
  } const *m_trait;
};

struct TensorShape {
  size_t shape[7], ndim;
};

struct TensorLayout : TensorShape {
  ptrdiff_t stride[7];
  DType dtype;
  struct Format {
    struct ImplBase {
      virtual ~ImplBase() = default;
    } const *m_impl;
  } format;
};

struct DefaultTensorFormat final : TensorLayout::Format::ImplBase {};
struct LowbitsAlignedToBytesTensorFormat final : TensorLayout::Format::ImplBase {};

namespace param {
struct Elemwise {
  enum class Mode : uint32_t { RELU = 0, ADD = 16, MUL = 21 };
};
}  // namespace param
}  // namespace megdnn

namespace mgb {

using megdnn::DType;

struct CompNode {
  enum class DeviceType { UNSPEC, CUDA, CPU };
  struct Locator {
    DeviceType type;
    int device;
    union {
      int stream;
      int nr_threads;
    };
  };
  struct ImplBase {
    virtual Locator locator() = 0;
    void *free_device = nullptr, *free_host = nullptr;
  } * m_impl;
};

// Each kind of device has its locator at another offset, and some have it in a base class.
struct CpuCompNode {
  struct CompNodeBaseImpl : CompNode::ImplBase {
    CompNode::Locator m_locator{CompNode::DeviceType::CPU, 0, {0}}, m_locator_logical = m_locator;
    CompNode::Locator locator() override { return m_locator; }
  };
  struct CompNodeRecorderImpl final : CompNodeBaseImpl {};
};

struct CudaCompNode {
  struct CompNodeImpl final : CompNode::ImplBase {
    bool m_initialized = true;
    CompNode::Locator m_locator{CompNode::DeviceType::CUDA, 1, {0}}, m_locator_logical = m_locator;
    CompNode::Locator locator() override { return m_locator; }
  };
};

template <typename Trait>
struct TensorStorage {
  bool m_allow_realloc;
  CompNode m_comp_node;
};
using HostTensorStorage = TensorStorage<struct HostTensorStorageTrait>;

namespace imperative {

// Counts references but frees nothing, since the process is about to crash.
template <typename T>
struct LocalPtrStorage {
  size_t m_ref_count, m_weak_count;
  T *m_pointer;
};

template <typename T>
struct LocalPtr {
  LocalPtrStorage<T> *m_storage = nullptr;

  LocalPtr() = default;
  explicit LocalPtr(T *object) : m_storage(new LocalPtrStorage<T>{1, 0, object}) {}
  LocalPtr(const LocalPtr &other) { *this = other; }
  ~LocalPtr() { count(-1); }
  LocalPtr &operator=(const LocalPtr &other) {
    count(-1);
    m_storage = other.m_storage;
    count(1);
    return *this;
  }
  void count(int change) {
    if (m_storage) m_storage->m_ref_count += change;
  }
  T *get() const { return m_storage ? m_storage->m_pointer : nullptr; }
};

template <typename T>
struct Span {
  const T *m_begin, *m_end;

  Span(const std::vector<T> &items) : m_begin(items.data()), m_end(m_begin + items.size()) {}
  const T *begin() const { return m_begin; }
  const T *end() const { return m_end; }
};

struct ValueShape {
  size_t shape[7], ndim;
};

struct LogicalTensorDesc {
  megdnn::TensorLayout layout;
  CompNode comp_node;
};

namespace interpreter {
struct Interpreter {
  struct HandleImpl {};
  using Handle = HandleImpl *;
};

namespace intl {
struct TensorInfo {
  uint64_t id;
  std::string name;
  std::shared_ptr<void> ptr;
  LogicalTensorDesc desc;
};
}  // namespace intl
}  // namespace interpreter

using interpreter::intl::TensorInfo;
using Handle = interpreter::Interpreter::Handle;

namespace debug {
// Empty in the framework, where it is a place for a breakpoint.
SEPARATE void notify_event(const char *event) {
  CRASH();
  __asm__ volatile("" : : "r"(event));
}
}  // namespace debug

// Values

namespace {
#ifdef LAYOUT_1_8
KEPT thread_local size_t nr_watched_values;
#else
KEPT size_t nr_watched_values;
#endif
uint64_t nr_values = 7000;  // Ids that no other number in a row can be taken for.
}  // namespace

struct Value;

struct ValueRef {
  LocalPtr<Value> m_storage;
#ifndef LAYOUT_1_8
  size_t m_id = SIZE_MAX;
#endif

  // Unlike the framework's, this does not shorten the chain, so successors stay in the core.
  Value &latest() const;
  template <typename T>
  T *as() const {
    return dynamic_cast<T *>(&latest());
  }
};

struct IType {
  std::string m_name;
};

struct Value {
  uint64_t m_id = nr_values++;
#ifdef LAYOUT_1_8
  size_t m_typecode = 0;
#else
  const IType *m_type = nullptr;
#endif
  ValueRef m_successor;
  size_t m_watching = 0;

  virtual ValueRef *wrapped() { return nullptr; }

#ifdef LAYOUT_1_8
  static std::vector<std::type_index> &registered_types() {
    static std::vector<std::type_index> sm_registered_types;
    return sm_registered_types;
  }
#endif
};

Value &ValueRef::latest() const {
  Value &value = *m_storage.get();
  return value.m_successor.m_storage.get() ? value.m_successor.latest() : value;
}

struct ScalarValue final : Value {
  ValueRef m_value;

  explicit ScalarValue(ValueRef value) : m_value(value) {}
  ValueRef *wrapped() override { return &m_value; }
};

struct GradKey {
  std::string m_name;
};

struct GradSlot {
  ValueRef m_grad;
  std::function<void(ValueRef)> callback;
};

struct GradFn {
  SmallVector<GradSlot> m_slots;
};

struct GradSlotPtr {
#ifdef LAYOUT_1_8
  std::shared_ptr<GradFn> m_fn;
#else
  LocalPtr<GradFn> m_fn;
#endif
  size_t m_index = 0;
};

struct GradValue final : Value {
  ValueRef m_value;
  std::shared_ptr<GradKey> m_key = std::make_shared<GradKey>(GradKey{"grad_0"});
  GradSlotPtr m_slot;

  explicit GradValue(ValueRef value) : m_value(value) {}
  ValueRef *wrapped() override { return &m_value; }
};

struct Format {
  enum class Type { DEFAULT, NCHW, NHWC } m_type = Type::DEFAULT;
};

struct FormattedTensorValue final : Value {
  ValueRef m_value;
  Format m_format;

  FormattedTensorValue(ValueRef value, Format format) : m_value(value), m_format(format) {}
  ValueRef *wrapped() override { return &m_value; }
};

#ifdef LAYOUT_1_8
struct InterpreterInfo {
  std::shared_ptr<Handle> m_handle;
  std::string m_name;
};

struct InterpreterValue final : Value, InterpreterInfo {
  InterpreterValue(Handle handle, const char *name)
      : InterpreterInfo{std::make_shared<Handle>(handle), name} {}
  Handle handle() const { return *m_handle; }
};

struct HostValue final : Value {
  DType m_dtype;
  ValueShape m_shape;
  HostTensorStorage m_storage;

  HostValue(DType dtype, ValueShape shape, CompNode device)
      : m_dtype(dtype), m_shape(shape), m_storage{true, device} {}
};

using ValueRefList = std::vector<ValueRef>;
#else
struct InterpreterValue final : Value {
  struct RAIIHandle {
    Handle m_handle;
    void *m_channel;
  };
  LocalPtr<RAIIHandle> m_handle;
  std::string m_name;
  ValueRef m_dtype, m_comp_node, m_shape;  // Caches, empty until someone asks.

  InterpreterValue(Handle handle, const char *name)
      : m_handle(new RAIIHandle{handle, nullptr}), m_name(name) {}
  Handle handle() const { return m_handle.get()->m_handle; }
};

struct HostTensor {
  DType m_dtype;
  ValueShape m_shape;
  HostTensorStorage m_storage;
};

struct HostValue final : Value, HostTensor {
  HostValue(DType dtype, ValueShape shape, CompNode device)
      : HostTensor{dtype, shape, {true, device}} {}
};

struct ValueRefList {
  ValueRef *m_data = nullptr;
  size_t m_size = 0;
  ValueRef m_storage;
};
#endif

std::string class_name(std::type_index type) {
  std::string name = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  return name.substr(name.rfind(':') + 1);
}

template <typename T, typename... Arguments>
ValueRef make(Arguments... arguments) {
  T *value = new T(arguments...);
#ifdef LAYOUT_1_8
  auto &types = Value::registered_types();
  static size_t typecode = (types.push_back(typeid(T)), types.size() - 1);
  value->m_typecode = typecode;
  return {LocalPtr<Value>(value)};
#else
  // Values that carry plain data have only a mangled name.
  static IType type{std::is_same_v<T, HostValue> ? typeid(T).name() : class_name(typeid(T))};
  value->m_type = &type;
  return {LocalPtr<Value>(value), value->m_id};
#endif
}

// The facts of a row. Each comes with the bar before it.

std::string facts(DType dtype, const size_t *shape, size_t ndim, CompNode device) {
  std::string text = std::string("|") + dtype.m_trait->name;
  for (size_t i = 0; i < ndim; i++) text += (i ? "," : "|{") + std::to_string(shape[i]);
  CompNode::Locator locator = device.m_impl->locator();
  text += ndim ? "}|" : "|";
  return text + (locator.type == CompNode::DeviceType::CPU ? "cpu" : "gpu") +
         std::to_string(locator.device);
}

std::string facts(const ValueRef &input) {
  std::string text = "|" + std::to_string(input.m_storage.get()->m_id);
  if (input.latest().m_watching) text += "|watched";
  if (auto *grad = input.as<GradValue>()) text += "|" + grad->m_key->m_name;
  const ValueRef *inner = &input;
  bool is_scalar = false;
  for (; inner->latest().wrapped(); inner = inner->latest().wrapped())
    is_scalar |= inner->as<ScalarValue>() != nullptr;
  if (auto *host = inner->as<HostValue>())
    return text + facts(host->m_dtype, host->m_shape.shape, host->m_shape.ndim,
                        host->m_storage.m_comp_node);
  auto *tensor = inner->as<InterpreterValue>();
  auto &[layout, device] = reinterpret_cast<TensorInfo *>(tensor->handle())->desc;
  return text + facts(layout.dtype, layout.shape, is_scalar ? 0 : layout.ndim, device) + "|" +
         tensor->m_name;
}

// Operators

struct OpDef : std::enable_shared_from_this<OpDef> {
  const struct OpTrait *m_trait = nullptr;
  std::string m_scope;
#ifndef LAYOUT_1_8
  std::string m_py_traceback;
#endif

  virtual ~OpDef() = default;
};

template <typename T>
struct OpDefImplBase : OpDef {};

struct Elemwise : OpDefImplBase<Elemwise> {
  using Mode = megdnn::param::Elemwise::Mode;
  Mode mode;

  explicit Elemwise(Mode initial) : mode(initial) {}
};

struct Operator {
  enum Kind { IdentityLike, GetAttrLike, Other };
  size_t m_typecode;
  Kind m_kind;

  Operator(size_t typecode, Kind kind) : m_typecode(typecode), m_kind(kind) {}
  virtual std::string to_string() const = 0;
#ifndef LAYOUT_1_8
  virtual std::string raw_type() const { return class_name(typeid(*this)); }
#endif
  virtual ValueRefList fallback(Span<ValueRef> inputs) const;

  SEPARATE static std::vector<std::type_index> &registered_types() {
    static std::vector<std::type_index> sm_registered_types;
    return sm_registered_types;
  }
};

template <typename T, Operator::Kind kKind = Operator::Other>
struct OperatorImpl : Operator {
  static inline size_t TYPE_CODE =
      (registered_types().push_back(typeid(T)), registered_types().size() - 1);

  OperatorImpl() : Operator(TYPE_CODE, kKind) {}
};

struct ApplyOp final : OperatorImpl<ApplyOp> {
  const OpDef &m_op;

  explicit ApplyOp(const OpDef &op) : m_op(op) {}
  std::string to_string() const override {
    bool adds = static_cast<const Elemwise &>(m_op).mode == Elemwise::Mode::ADD;
    return class_name(typeid(m_op)) + (adds ? "|ADD" : "|MUL");
  }
};

struct GetAttr final : OperatorImpl<GetAttr, Operator::GetAttrLike> {
  enum Attr { None, DType, Device, Shape, Value, Data } m_attr;

  explicit GetAttr(Attr attr) : m_attr(attr) {}
  std::string to_string() const override {
    return std::string("GetAttr|") +
           std::array{"None", "DType", "Device", "Shape", "Value", "Data"}[m_attr];
  }
};

struct CreateTensor final : OperatorImpl<CreateTensor> {
  enum Kind { Common, Unique, Const, NoTrace } m_kind = Const;  // Hides that of the base.
  CompNode m_device;
  DType m_dtype;
  ValueShape m_shape;
#ifndef LAYOUT_1_8
  Format m_format;
#endif

  CreateTensor(CompNode device, DType dtype, ValueShape shape)
      : m_device(device), m_dtype(dtype), m_shape(shape) {}
  std::string to_string() const override {
    return std::string("CreateTensor|") +
           std::array{"Common", "Unique", "Const", "NoTrace"}[m_kind] +
           facts(m_dtype, m_shape.shape, m_shape.ndim, m_device);
  }
};

struct RenameValue : OperatorImpl<RenameValue, Operator::IdentityLike> {
  std::string m_name;

  explicit RenameValue(const char *name) : m_name(name) {}
  std::string to_string() const override { return "RenameValue|" + m_name; }
  ValueRefList fallback(Span<ValueRef> inputs) const override;
};

// Dispatch

struct Transformation;

struct TransformationFrame {
  const Operator &op;
  const Span<ValueRef> &inputs;
};

struct TransformationContext {
  std::vector<std::shared_ptr<Transformation>> transformations;
  std::vector<std::string> scopes;
  size_t next_transformation = 0;
  std::vector<TransformationFrame> frames;
};

struct Transformation : std::enable_shared_from_this<Transformation> {
  size_t m_priority = SIZE_MAX;

  // No virtual destructor: a stripped library is read by the first slot of the vtable.
  virtual ValueRefList apply_transformation(const Operator &op, Span<ValueRef> inputs) = 0;
  virtual ValueRef unwrap(ValueRef value) { return value; }
  virtual std::string name() const { return class_name(typeid(*this)); }
  static TransformationContext &get_context();
};

SEPARATE TransformationContext &Transformation::get_context() {
  thread_local TransformationContext tl_context;
  return tl_context;
}

namespace python {
struct TransformationManager {
#ifdef LAYOUT_1_8
  enum Segment { ModuleTrace, Grad, Scalar, Trace, Eval };
#else
  enum Segment {
    ModuleTrace,
    GroupComm,
    DTypePromote,
    DimExpansion,
    Complex,
    Format,
    Grad,
    ExternalConvert,
    Scalar,
    Symbol,
    Trace,
    Eval,
    SEGMENT_COUNT
  };
#endif
  std::array<std::vector<std::shared_ptr<Transformation>>, Eval + 1> segments;

  template <Segment segment>
  void register_at(std::shared_ptr<Transformation> transformation) {
    segments[segment].push_back(transformation);
  }
  static TransformationManager &get_instance() {
    static TransformationManager sl_instance;
    return sl_instance;
  }
};
}  // namespace python

AT(TransformationContext, scopes, 24);
AT(TransformationContext, next_transformation, 48);
AT(TransformationContext, frames, 56);
AT(Transformation, m_priority, 24);
AT(LocalPtrStorage<Value>, m_pointer, 16);
AT(Value, m_id, 8);
AT(Value, m_successor, 24);
AT(Operator, m_typecode, 8);
AT(Operator, m_kind, 16);
AT(OpDef, m_trait, 24);
AT(OpDef, m_scope, 32);
AT(GetAttr, m_attr, 20);
AT(CreateTensor, m_kind, 20);
AT(CreateTensor, m_device, 24);
AT(CreateTensor, m_dtype, 32);
AT(CreateTensor, m_shape, 40);
AT(RenameValue, m_name, 24);
AT(ValueShape, ndim, 56);
AT(TensorInfo, name, 8);
AT(TensorInfo, desc, 32);
AT(megdnn::TensorLayout, dtype, 120);
AT(LogicalTensorDesc, comp_node, 136);
#ifdef LAYOUT_1_8
static_assert(sizeof(ValueRef) == 8);
AT(Value, m_watching, 32);
AT(InterpreterValue, m_handle, 40);
#else
AT(ValueRef, m_id, 8);
AT(Value, m_type, 16);
AT(Value, m_watching, 40);
AT(CreateTensor, m_format, 104);
AT(ScalarValue, m_value, 48);
AT(InterpreterValue, m_handle, 48);
AT(InterpreterValue, m_name, 56);
AT(HostValue, m_dtype, 48);
AT(HostValue, m_shape, 56);
AT(HostValue, m_storage, 120);
#endif

namespace {

enum class Stop { Interpreter, Scalar, Fallback, Apply, Event, Throw, Helper };
thread_local Stop stop;
thread_local std::vector<std::string> rows;

// Notes a dispatch frame. Its destructor also keeps the frame from being lost to a tail call.
struct Row {
  SEPARATE Row(std::type_index type, const Operator &op, Span<ValueRef> inputs) {
    rows.push_back(class_name(type) + "|" + op.to_string());
    for (auto &input : inputs) rows.back() += facts(input);
  }
  SEPARATE ~Row() { rows.pop_back(); }
};

// Prints the thread's rows if this is where it stops.
SEPARATE bool stops_at(Stop place) {
  if (place != stop) return false;
  auto &context = Transformation::get_context();
  for (auto &row : rows) fixture::truth(gettid(), "dispatch", row);
  for (auto &each : context.transformations)
    fixture::truth(gettid(), "transformations", each->name());
  for (auto &scope : context.scopes) fixture::truth(gettid(), "scopes", scope);
  return true;
}

#ifndef LAYOUT_1_8
ValueRefList apply_release(const Operator &op, Span<ValueRef> inputs) {
  auto &context = Transformation::get_context();
  size_t &depth = context.next_transformation;
  auto &transformation = *context.transformations[depth++];
  ValueRefList result = transformation.apply_transformation(op, inputs);
  depth--;
  // The framework's tracing uses the operator after the call, so this frame keeps it.
  __asm__ volatile("" : : "r"(&op));
  return result;
}
#endif

}  // namespace

SEPARATE ValueRefList apply(const Operator &op, Span<ValueRef> inputs) {
  if (rows.size() == 2 && stops_at(Stop::Apply)) CRASH();
#ifdef LAYOUT_1_8
  auto &context = Transformation::get_context();
  size_t &depth = context.next_transformation;
  auto &transformation = *context.transformations[depth++];
  context.frames.push_back({op, inputs});
  ValueRefList outputs = transformation.apply_transformation(op, inputs);
  context.frames.pop_back();
  depth--;
  return outputs;
#else
  return apply_release(op, inputs);
#endif
}

SEPARATE ValueRefList Operator::fallback(Span<ValueRef> inputs) const {
  Row row(typeid(*this), *this, inputs);
  if (stops_at(Stop::Fallback)) CRASH();
  return {};
}

SEPARATE ValueRefList RenameValue::fallback(Span<ValueRef> inputs) const {
  Row row(typeid(*this), *this, inputs);
  return Operator::fallback(inputs);
}

namespace {

constexpr DType::Trait float32{"Float32", 2, 0}, float16{"Float16", 1, 0}, int32{"Int32", 2, 0};
CpuCompNode::CompNodeRecorderImpl cpu0;
CudaCompNode::CompNodeImpl gpu1;

template <typename Wrapper>
std::vector<ValueRef> without(Span<ValueRef> inputs) {
  std::vector<ValueRef> unwrapped;
  for (auto &input : inputs)
    unwrapped.push_back(input.as<Wrapper>() ? input.as<Wrapper>()->m_value : input);
  return unwrapped;
}

// Apart from its caller, where GCC 12 would describe `inputs` wrongly after this loop.
SEPARATE void upload_host_values(Span<ValueRef> inputs) {
  for (auto &input : inputs)
    if (auto *host = input.as<HostValue>())
      imperative::apply(CreateTensor({&gpu1}, {&int32}, host->m_shape), std::vector{input});
}

SEPARATE void check_inputs() {
  if (stops_at(Stop::Helper)) throw std::runtime_error("bad input");
}

}  // namespace

struct DTypePromoteTransformation final : Transformation {
  SEPARATE ValueRefList apply_transformation(const Operator &op, Span<ValueRef> inputs) override {
    Row row(typeid(*this), op, inputs);
    upload_host_values(inputs);
    return imperative::apply(op, inputs);
  }
};

struct GradTransformation final : Transformation {
  SEPARATE ValueRefList apply_transformation(const Operator &op, Span<ValueRef> inputs) override {
    Row row(typeid(*this), op, inputs);
    if (stops_at(Stop::Event)) debug::notify_event("reset");
    return imperative::apply(op, without<GradValue>(inputs));
  }
};

struct ScalarTransformation final : Transformation {
  SEPARATE ValueRefList apply_transformation(const Operator &op, Span<ValueRef> inputs) override {
    Row row(typeid(*this), op, inputs);
    if (stops_at(Stop::Scalar)) fixture::park();
    return imperative::apply(op, without<ScalarValue>(inputs));
  }
};

struct InterpreterTransformation final : Transformation {
  ValueRefList apply_transformation(const Operator &op, Span<ValueRef> inputs) override;
};

// Outside its class, since gcc gives an inline function no cold part.
SEPARATE ValueRefList InterpreterTransformation::apply_transformation(const Operator &op,
                                                                      Span<ValueRef> inputs) {
  Row row(typeid(*this), op, inputs);
  if (stops_at(Stop::Interpreter)) CRASH();
  if (stops_at(Stop::Throw)) throw std::runtime_error("bad operator");
  check_inputs();
  return op.fallback(inputs);
}

namespace {

template <typename T>
std::shared_ptr<Transformation> append() {
  auto &list = Transformation::get_context().transformations;
  list.push_back(std::make_shared<T>());
  list.back()->m_priority = list.size() - 1;
  return list.back();
}

ValueRef tensor(const char *name, DType dtype, megdnn::TensorShape shape, CompNode device) {
  auto *info = new TensorInfo{nr_values - 7000, "", nullptr, {{shape, {}, dtype, {}}, device}};
  return make<InterpreterValue>(reinterpret_cast<Handle>(info), name);
}

void watch(const ValueRef &value) {
  value.latest().m_watching++;
  nr_watched_values++;
  if (ValueRef *inner = value.latest().wrapped()) watch(*inner);
}

// Stops with one transformation still ahead. The 99 in each shape is garbage past its end.
void load_batch() {
  stop = Stop::Scalar;
  append<DTypePromoteTransformation>();
  append<ScalarTransformation>();
  append<InterpreterTransformation>();
  Transformation::get_context().scopes = {"prefetch"};
  std::vector inputs{
      tensor("labels", {&int32}, {{4, 99}, 1}, {&gpu1}),
      make<HostValue>(DType{&float16}, ValueShape{{5, 6, 7, 99}, 3}, CompNode{&cpu0})};
  imperative::apply(ApplyOp(Elemwise(Elemwise::Mode::MUL)), inputs);
}

// Prints expressions, and how each must read.
SEPARATE void crash_with_values() {
  auto reads = [](const char *expression, const std::string &text) {
    printf("%s\t%s\n", expression, text.c_str());
    fflush(stdout);
  };
  auto id = [](const ValueRef &value) { return "#" + std::to_string(value.latest().m_id); };
  SmallVector<short> none, sizes{3, -1, 4};
  reads("none", "{}");
  reads("sizes", "{3, -1, 4}");
  reads("sizes[size(sizes) - 1]", "4");
  Maybe<int> some(true, 42), gone(false, 42);
  reads("some", "Some {42}");
  reads("gone", "None");
  EncodedSubgraph encoded{{{1, 2},
                           {{3, nullptr}},
                           {4, 2},
                           {{std::make_shared<Elemwise>(Elemwise::Mode::MUL), {1, 3}, {4}}}},
                          {true, false},
                          {true, true}};
  std::string graph = "(%1, %2) => {%3 = constant; %4 = Elemwise{mode: MUL}(%1, %3); %4, %2}";
  reads("encoded.graph", graph);
  reads("encoded", "|# | " + graph + " |##|");
  megdnn::DefaultTensorFormat plain;
  megdnn::LowbitsAlignedToBytesTensorFormat packed;
  TensorInfo info{9, "w", nullptr, {{{{2, 3, 99}, 2}, {-6, 2, 99}, {&float32}, {&plain}}, {&gpu1}}};
  megdnn::TensorLayout layout{{{5}, 1}, {1}, {&int32}, {&packed}};
  reads("info.desc.layout", "{2(-6),3(2) Float32}");
  reads("layout", "{5(1) @ LowbitsAlignedToBytesTensorFormat Int32}");
  Handle handle = reinterpret_cast<Handle>(&info), no_handle = nullptr;
  reads("handle", "TensorInfo 9 \"w\": {2(-6),3(2) Float32} on gpu1:0");
  reads("no_handle", "0x0");
  ValueRef x = tensor("x", {&int32}, {{4}, 1}, {&cpu0});
  std::string x_text = id(x) + " Int32 {4} on cpu0:0 \"x\"";
  ValueRef formatted = make<FormattedTensorValue>(x, Format{Format::Type::NHWC});
  reads("formatted", id(formatted) + " FormattedTensorValue(" + x_text + ", format: nhwc)");
  ValueRef leaf = make<GradValue>(x), attached = make<GradValue>(x);
  attached.as<GradValue>()->m_slot = {
      decltype(GradSlotPtr::m_fn)(new GradFn{{{}, {x, [](ValueRef) {}}}}), 1};
  std::string grad_text = " GradValue(" + x_text + ", key: \"grad_0\", slot: ";
  reads("leaf", id(leaf) + grad_text + "empty)");
  reads("attached", id(attached) + grad_text + "{grad: " + x_text + ", with a callback})");
  CRASH();
  __asm__ volatile("" : : "r"(handle), "r"(no_handle), "r"(&layout));
}

void train(const std::string &mode) {
  using Manager = python::TransformationManager;
  auto &manager = Manager::get_instance();
#ifdef LAYOUT_1_8
  // 1.8 has no segment for it, but the same rows for both layouts make for simpler tests.
  manager.register_at<Manager::ModuleTrace>(append<DTypePromoteTransformation>());
#else
  manager.register_at<Manager::DTypePromote>(append<DTypePromoteTransformation>());
#endif
  manager.register_at<Manager::Grad>(append<GradTransformation>());
  manager.register_at<Manager::Scalar>(append<ScalarTransformation>());
  manager.register_at<Manager::Eval>(append<InterpreterTransformation>());
  Transformation::get_context().scopes = {"resnet", "layer1"};

  // A replaced value is emptied, so only its last successor can tell what it is.
  ValueRef features = tensor("features", {&float32}, {{2, 3, 99}, 2}, {&cpu0});
  for (int i = 0; i < 2; i++) {
    ValueRef replaced = tensor("stale", {&int32}, {{9}, 1}, {&gpu1});
    replaced.as<InterpreterValue>()->m_handle = {};
    replaced.latest().m_successor = features;
    features = replaced;
  }
  ValueRef bias = make<ScalarValue>(tensor("bias", {&float16}, {{1, 99}, 1}, {&cpu0}));
  std::vector inputs{make<GradValue>(features), make<GradValue>(bias)};
  watch(inputs[1]);

  if (mode == "fallback") {
    stop = Stop::Fallback;
    imperative::apply(RenameValue("weight"), std::vector{inputs[0]});
  } else if (mode == "apply") {
    stop = Stop::Apply;
    imperative::apply(GetAttr(GetAttr::Shape), std::vector{inputs[0]});
  } else {
    stop = mode == "event"    ? Stop::Event
           : mode == "throw"  ? Stop::Throw
           : mode == "helper" ? Stop::Helper
                              : Stop::Interpreter;
    imperative::apply(ApplyOp(Elemwise(Elemwise::Mode::ADD)), inputs);
  }
}

}  // namespace
}  // namespace imperative
}  // namespace mgb

int fixture_main(const char *mode) {
  using namespace mgb::imperative;
  if (std::string(mode) == "values") crash_with_values();
  auto &types = Operator::registered_types();
  for (size_t i = 0; i < types.size(); i++)
    fixture::truth(0, "operators", std::to_string(i) + "|" + class_name(types[i]));
  fixture::start_thread(load_batch);
  train(mode);
  return 1;
}
