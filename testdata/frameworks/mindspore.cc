// Imitates MindSpore's trace contexts, with its names and layouts. VERSION is 11, 15, 16, 17, 21,
// 22, 23 (the default) or 27, for 1.1 to 2.7. The locations point into net.py. The modes `popped`
// and `empty` crash after some or all contexts were left, and `names` with names that are easily
// mistaken.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <stack>
#include <vector>

#include "fixture.h"

#ifndef VERSION
#define VERSION 23
#endif

#if VERSION == 11
#define CORE_API
#define PER_THREAD
#else
#define CORE_API EXPORTED
#define PER_THREAD thread_local
#endif

#if VERSION <= 15
#define LATEST_INFO parse_or_resolve_debug_info_
#elif VERSION <= 21
#define LATEST_INFO record_debug_info_
#define LATEST_INFO_FLAG record_debug_info_flag_
#else
#define LATEST_INFO parser_debug_info_
#define LATEST_INFO_FLAG parser_debug_info_flag_
#endif

namespace robin_hood {

template <typename T1, typename T2>
struct pair {
  T1 first;
  T2 second;
};

namespace detail {

// A flat table: slot i is in use if mInfo[i] is not 0, and a sentinel follows the last slot.
template <bool IsFlat, size_t MaxLoadFactor100, typename Key, typename T>
struct Table {
  template <typename M, bool>
  struct DataNode {
    pair<Key, T> mData;
  };
  using Node = DataNode<Table, IsFlat>;

  uint64_t mHashMultiplier = 0xc4ceb9fe1a85ec53;
  Node *mKeyVals = reinterpret_cast<Node *>(&mMask);
  uint8_t *mInfo = reinterpret_cast<uint8_t *>(&mMask);
  size_t mNumElements = 0, mMask = 0, mMaxNumElementsAllowed = 0;
  uint32_t mInfoInc = 32, mInfoHashShift = 0;

  // Collisions do not wrap around: they spill into slots past the mask.
  size_t slots() const {
    return mMask ? mMask + 1 + std::min<size_t>(mMaxNumElementsAllowed, 255) : 0;
  }

  void put(size_t home, const Key &key, const T &value) {
    if (!mMask) {
      mMask = 7;
      mMaxNumElementsAllowed = (mMask + 1) * MaxLoadFactor100 / 100;
      size_t bytes = slots() * sizeof(Node);
      mKeyVals = static_cast<Node *>(calloc(1, bytes + slots() + 8));
      // Free slots are not initialised, so a reader must not take a non-null key as a sign of use.
      mInfo = static_cast<uint8_t *>(memset(static_cast<void *>(mKeyVals), 0xa5, bytes)) + bytes;
      mInfo[slots()] = 1;
    }
    size_t slot = home;
    while (mInfo[slot]) slot++;
    new (mKeyVals + slot) Node{{key, value}};
    mInfo[slot] = (slot - home + 1) * mInfoInc;
    mNumElements++;
  }
};

}  // namespace detail
}  // namespace robin_hood

namespace mindspore {

struct AnfNode;
struct FuncGraph {};
using LocationPtr = std::shared_ptr<struct Location>;
using TraceInfoPtr = std::shared_ptr<struct TraceInfo>;
struct CORE_API DebugInfo;
using DebugInfoPtr = std::shared_ptr<DebugInfo>;

struct Location {
  std::string file_name_;
  int line_, column_, line_end_, column_end_;
#if VERSION >= 23
  std::string expr_src_{};
  std::vector<std::string> comments_{};
  std::string line_str_{};
#endif
};

#if VERSION <= 15
struct CORE_API Base : std::enable_shared_from_this<Base> {
  virtual ~Base() = default;
};

struct TraceInfo : Base {
  TraceInfo(DebugInfoPtr info, const char *kind)
      : debug_info_(info), full_name_(kind), name_(kind) {}
  std::string name() const { return name_; }
  DebugInfoPtr debug_info_;
  std::string symbol_, full_name_, name_;
};

#define TRACE_KIND(Class, kind)                                  \
  struct Class : TraceInfo {                                     \
    explicit Class(DebugInfoPtr info) : TraceInfo(info, kind) {} \
  }
#else
struct TraceInfo {
  explicit TraceInfo(DebugInfoPtr info) : debug_info_(info) {}
  virtual ~TraceInfo() = default;
  virtual std::string name() const = 0;
  DebugInfoPtr debug_info_;
};

#define TRACE_KIND(Class, kind)                        \
  struct Class : TraceInfo {                           \
    using TraceInfo::TraceInfo;                        \
    std::string name() const override { return kind; } \
  }
#endif

TRACE_KIND(TraceCopy, "copy");
TRACE_KIND(TraceGradBprop, "grad_bprop");
TRACE_KIND(TraceGraphReusing, "CellReusing");
TRACE_KIND(TraceIfExpTrueBranch, "ifexp_true");
TRACE_KIND(TraceIfStmtTrueBranch, "if_true");
TRACE_KIND(TraceOpt, "opt");
TRACE_KIND(TracePhi, "phi");
TRACE_KIND(TraceResolve, "resolve");
TRACE_KIND(TraceOptOfTheFuture, "unguessable");

#if VERSION >= 16
struct TraceSpecialize : TraceInfo {
  using TraceInfo::TraceInfo;
  std::string name() const override { return "specialize" + std::to_string(counter_); }
  int64_t counter_ = 7;
};
#endif

// The exported classes hold hidden ones, as the framework's do.
#pragma GCC diagnostic ignored "-Wattributes"

#if VERSION <= 15
struct CORE_API DebugInfo : Base {
  int64_t unique_id_ = next_id(), debug_id_ = -1;
#elif VERSION <= 17
struct CORE_API DebugInfo {
  int64_t id_ = 0, unique_id_ = next_id();
#else
struct CORE_API DebugInfo {
  size_t id_ = 0, unique_id_ = next_id(), through_copy_unique_id_ = SIZE_MAX;
#endif
  TraceInfoPtr trace_info_;
  LocationPtr location_;
  std::string name_;
#if VERSION >= 23
  std::string debug_name_;
  robin_hood::detail::Table<true, 80, DebugInfoPtr, DebugInfoPtr> shadow_debug_infos_map_;
#elif VERSION >= 21
  bool inlined_ = false;
#endif
#if VERSION >= 27
  std::vector<DebugInfoPtr> real_loc_;
  bool is_reusing_ = false;
#endif

  virtual ~DebugInfo() = default;
  virtual LocationPtr location() const { return location_; }
  static unsigned next_id() {
    static unsigned count;
    return count++;
  }
};

struct CORE_API NodeDebugInfo : DebugInfo {
#if VERSION >= 23
  std::string type_name_ = "CNode";
#else
  std::weak_ptr<AnfNode> node_;
  std::string py_func_belonged_;
#endif
};

struct CORE_API GraphDebugInfo : DebugInfo {
  std::weak_ptr<FuncGraph> func_graph_;
  LocationPtr deco_loc_;
#if VERSION <= 21
  std::string py_func_name_, full_name_;
#endif

  // The stored location starts at the decorators, and the one to show at the `def`.
  LocationPtr location() const override {
    if (!location_ || !deco_loc_) return location_;
    auto moved = std::make_shared<Location>(*location_);
    moved->line_ += deco_loc_->line_end_ - deco_loc_->line_ + 1;
    return moved;
  }
};

struct TraceContext {
  LocationPtr location_;
  TraceInfoPtr trace_info_;
#if VERSION <= 21
  std::string func_name_ = "construct";
#endif
};

struct CORE_API TraceManager {
  static TraceContext *CurrentContextInfo();
  static void DebugTrace(LocationPtr location, TraceInfoPtr trace_info);
  static void EndTrace();
  static void Print();
#if VERSION <= 15
  static PER_THREAD std::stack<std::shared_ptr<TraceContext>> trace_context_stack_;
  static PER_THREAD DebugInfoPtr LATEST_INFO;
#elif VERSION == 16
  static thread_local std::vector<TraceContext> trace_context_stack_;
  static thread_local DebugInfoPtr LATEST_INFO;
  static thread_local bool LATEST_INFO_FLAG;
#endif
#if VERSION >= 16
  static void OpenFlag();
#endif
};

#if VERSION <= 15
PER_THREAD std::stack<std::shared_ptr<TraceContext>> TraceManager::trace_context_stack_;
PER_THREAD DebugInfoPtr TraceManager::LATEST_INFO;
#elif VERSION == 16
thread_local std::vector<TraceContext> TraceManager::trace_context_stack_;
thread_local DebugInfoPtr TraceManager::LATEST_INFO;
thread_local bool TraceManager::LATEST_INFO_FLAG;
#else
namespace {
thread_local std::vector<TraceContext> trace_context_stack_;
thread_local DebugInfoPtr LATEST_INFO;
thread_local bool LATEST_INFO_FLAG;
}  // namespace
#endif

AT(Location, line_, 8);
AT(Location, column_end_, 20);
AT(TraceContext, trace_info_, 16);
AT(TraceInfo, debug_info_, VERSION <= 15 ? 24 : 8);
AT(DebugInfo, trace_info_, VERSION <= 15 ? 40 : VERSION <= 17 ? 24 : 32);
AT(DebugInfo, location_, VERSION <= 15 ? 56 : VERSION <= 17 ? 40 : 48);
AT(DebugInfo, name_, VERSION <= 15 ? 72 : VERSION <= 17 ? 56 : 64);
#if VERSION == 23
AT(Location, expr_src_, 24);
AT(Location, comments_, 32);
AT(Location, line_str_, 56);
AT(DebugInfo, id_, 8);
AT(DebugInfo, through_copy_unique_id_, 24);
AT(DebugInfo, debug_name_, 72);
AT(DebugInfo, shadow_debug_infos_map_, 80);
AT(NodeDebugInfo, type_name_, 136);
AT(GraphDebugInfo, func_graph_, 136);
AT(GraphDebugInfo, deco_loc_, 152);
static_assert(sizeof(TraceContext) == 32);
#elif VERSION <= 21
AT(TraceContext, func_name_, 32);
#endif

SEPARATE TraceContext *TraceManager::CurrentContextInfo() {
  if (trace_context_stack_.empty()) return nullptr;
#if VERSION <= 15
  return trace_context_stack_.top().get();
#else
  return &trace_context_stack_.back();
#endif
}

#if VERSION >= 16
SEPARATE void TraceManager::OpenFlag() { LATEST_INFO_FLAG = true; }
#endif

SEPARATE void TraceManager::EndTrace() {
#if VERSION <= 15
  trace_context_stack_.pop();
#else
  trace_context_stack_.pop_back();
#endif
}

// Takes a location or a trace info. The other is inherited, except for the location in 2.3.
SEPARATE void TraceManager::DebugTrace(LocationPtr location, TraceInfoPtr trace_info) {
  TraceContext context{location, trace_info};
  if (TraceContext *top = CurrentContextInfo()) {
    if (!trace_info) context.trace_info_ = top->trace_info_;
    if (!location && VERSION < 23) context.location_ = top->location_;
  }
#if VERSION <= 15
  trace_context_stack_.push(std::make_shared<TraceContext>(context));
#else
  trace_context_stack_.push_back(context);
  if (!LATEST_INFO_FLAG) return;
#endif
  LATEST_INFO = location ? std::make_shared<DebugInfo>() : trace_info->debug_info_;
  if (!location) return;
  LATEST_INFO->location_ = location;
  LATEST_INFO->trace_info_ = context.trace_info_;
}

namespace {

// Each fact comes with the bar before it.
std::string facts(const LocationPtr &location) {
  return location ? "|" + location->file_name_ + ":" + std::to_string(location->line_) : "";
}

std::string facts(const TraceInfoPtr &trace);

std::string facts(const DebugInfo &info) {
  std::string text = info.name_.empty() ? "" : "|" + info.name_;
#if VERSION >= 23
  auto *node = dynamic_cast<const NodeDebugInfo *>(&info);
  if (text.empty() && !info.debug_name_.empty()) text = "|" + info.debug_name_;
  if (text.empty() && node && info.id_)
    text = "|" + node->type_name_ + "_" + std::to_string(info.id_);
  auto &shadows = info.shadow_debug_infos_map_;
  for (size_t i = 0; i < shadows.slots(); i++)
    if (shadows.mInfo[i]) text += facts(shadows.mKeyVals[i].mData.second->location());
#endif
  return text + (info.location() ? facts(info.location()) : facts(info.trace_info_));
}

std::string facts(const TraceInfoPtr &trace) {
  return trace ? "|" + trace->name() + facts(*trace->debug_info_) : "";
}

}  // namespace

void TraceManager::Print() {
  pid_t tid = VERSION == 11 ? 0 : gettid();
  auto print = [tid](const TraceContext &context) {
    std::string text = facts(context.location_) + facts(context.trace_info_);
#if VERSION <= 21
    text += "|function " + context.func_name_;
#endif
    fixture::truth(tid, "trace", text.substr(1));
  };
#if VERSION <= 15
  for (auto rest = trace_context_stack_; !rest.empty(); rest.pop()) print(*rest.top());
#else
  std::for_each(trace_context_stack_.rbegin(), trace_context_stack_.rend(), print);
#endif
  if (!LATEST_INFO) return;
  std::string text = facts(*LATEST_INFO);
#if VERSION >= 16
  if (LATEST_INFO_FLAG) text += "|recording is on";
#endif
  fixture::truth(tid, "parser", text.substr(1));
}

namespace {

LocationPtr span(int line, int column, int line_end, int column_end) {
  return std::make_shared<Location>(Location{"net.py", line, column, line_end, column_end});
}

template <typename Info = NodeDebugInfo>
std::shared_ptr<Info> parsed(const char *name, LocationPtr location) {
  auto info = std::make_shared<Info>();
  info->name_ = name;
  info->location_ = location;
  return info;
}

// What a compiler pass makes: it has no location, only the way back to one.
template <typename Kind>
DebugInfoPtr derived(const char *name, DebugInfoPtr origin) {
  auto info = parsed(name, nullptr);
  info->trace_info_ = std::make_shared<Kind>(origin);
  return info;
}

void enter(LocationPtr location) { TraceManager::DebugTrace(location, nullptr); }

template <typename Kind>
void enter(DebugInfoPtr info) {
  TraceManager::DebugTrace(nullptr, std::make_shared<Kind>(info));
}

void differentiate() {
  enter<TraceGradBprop>(parsed<GraphDebugInfo>("relu_graph", span(13, 0, 14, 19)));
  enter<TracePhi>(parsed("test_node", span(22, 7, 22, 12)));
  TraceManager::Print();
  fixture::park();
}

// Fills the vector, so that all that lies past its end are contexts whose objects still exist.
void leave(int count) {
  std::vector<LocationPtr> locations;
  for (int line = 20; line < 24; line++) enter(locations.emplace_back(span(line, 4, line, 5)));
  // The latest debug info must lie above the vector to pass for a capacity.
  for (int i = 0; i < 100; i++)
    static_cast<void>(new std::shared_ptr(std::make_shared<DebugInfo>()));
  TraceManager::EndTrace();
  enter(locations.back());
  while (count--) TraceManager::EndTrace();
  TraceManager::Print();
  CRASH();
}

void name_things() {
  auto plain = parsed<DebugInfo>("", span(20, 4, 20, 5));
  auto node = parsed("", span(21, 4, 21, 5));
  enter<TraceGraphReusing>(plain);
  enter<TraceIfExpTrueBranch>(node);
#if VERSION >= 16
  enter<TraceSpecialize>(node);
#endif
  TraceManager::Print();
  enter<TraceOptOfTheFuture>(node);
  CRASH();
}

void compile() {
  auto graph = parsed<GraphDebugInfo>("construct_graph", span(17, 0, 25, 12));
  auto function = std::make_shared<FuncGraph>();
  graph->func_graph_ = function;
  graph->deco_loc_ = span(17, 1, 18, 4);
  auto call = parsed("relu_node", span(20, 8, 20, 19));
  auto after_utf8 = parsed("second_node", span(21, 29, 21, 36));
  auto after_tab = parsed("max_node", span(14, 8, 14, 19));
  auto copy = derived<TraceCopy>("copied_node", after_tab);
  auto inlined = derived<TraceResolve>("inlined_node", copy);
#if VERSION >= 23
  call->location_->expr_src_ = "relu(x + 1)";
  call->location_->line_str_ = "    y = relu(x + 1) * 2";
  // Names that are missing come from the debug name, or else from the type and the id.
  std::swap(after_utf8->name_, after_utf8->debug_name_);
  copy->name_.clear();
  copy->id_ = 41;
  // A key is on the owner's chain, and its value is the call that it was inlined at.
  inlined->shadow_debug_infos_map_.put(7, after_tab, call);
  inlined->shadow_debug_infos_map_.put(7, copy, after_utf8);
#endif
  enter(span(25, 4, 25, 12));
  enter<TraceIfStmtTrueBranch>(graph);
  enter(span(23, 12, 24, 22));
  enter<TraceCopy>(after_utf8);
  enter<TraceOpt>(inlined);
  enter<TraceOpt>(call);
  TraceManager::Print();
  CRASH();
}

}  // namespace
}  // namespace mindspore

int fixture_main(const char *argument) {
  std::string mode = argument;
#if VERSION >= 16
  mindspore::TraceManager::OpenFlag();
#endif
  if (mode == "popped" || mode == "empty") mindspore::leave(mode == "empty" ? 4 : 2);
  if (mode == "names") mindspore::name_things();
  // 1.1 has one stack for the whole process.
  fixture::start_thread(VERSION == 11 ? fixture::park : mindspore::differentiate);
  mindspore::compile();
  return 1;
}
