; MegEngine 1.8 and later. Transform and apply_transform are the names in its own gdb script.
[profile megengine]
description = MegEngine's imperative runtime: dispatch, transformations, scopes and operators
detect = mgb::imperative::Transformation::get_context | mgb::imperative::Transform::get_context |
    mgb::imperative::Transformation::get_context::tl_context |
    mgb::imperative::Transform::get_context::tl_context
detect-class = mgb::imperative::Transformation | mgb::imperative::Transform
skip = mgb::__assert_fail__ | mgb::__on_exception_throw__ | megdnn::__assert_fail__

[define]
context = recognise("Context", 'mgb::imperative::Transformation::get_context::tl_context' ??
    'mgb::imperative::Transform::get_context::tl_context')
operator_types = 'mgb::imperative::Operator::registered_types::sm_registered_types'
span(s) = array($s.m_begin, $s.m_end - $s.m_begin)
; Optimization often loses a variable in the callee that the dispatcher still has.
inputs = $span(inputs) ??
    caller("*::apply_release", $span(inputs) ?? caller("*::apply", $span(inputs))) ??
    caller("*::apply", $span(inputs))
outer_op = caller("*::apply_release", op ?? caller("*::apply", op)) ?? caller("*::apply", op)
op = op ?? $outer_op
transformation(name) = unqualified(typename(*this) ?? caller("*::apply_release", typename(*transformation)) ?? $name)
; A value that was replaced is emptied, and leads to its successor.
latest(storage) = last(chain($storage, $node->m_pointer->m_successor.m_storage.m_storage))->m_pointer
extents(s) = array(&$s.shape[0], $s.ndim > 7 ? -1 : $s.ndim)
shape(s) = `{{{join($extents($s), ",")}}}`
variables(ids) = join(map($ids, `%{$it}`), ", ")
mask(bits) = `|{join(map($bits, $it ? "#" : " "), "")}|`
device(at) = $at.device == -1024 ? "cpu:default"
    : $at.device == -1025 ? `multithread:default:{$at.stream}`
    : (int)$at.type == 11 ? `multithread{$at.stream}:{$at.device}`
    : `{pick((int)$at.type, "xpu", "gpu", "cpu", "cambricon", 4, 5, 6, 7, "rocm", "atlas")}{
        $at.device < 0 ? "x" : `{$at.device}`}:{$at.stream}`
tensor(handle) = (mgb::imperative::interpreter::intl::TensorInfo *)$handle
; The handle leads to the real tensor; the value's own dtype, shape and device are caches.
desc = $tensor(m_handle.m_storage->m_pointer->m_handle ?? *m_handle)->desc

[frames dispatch]
title = Dispatch backtrace, outermost first
function = *::apply_transformation | *::apply_transform
derives = mgb::imperative::Transformation | mgb::imperative::Transform
objects = $context.transformations
slot = 0
line = {$transformation($class)} applies {$op} to [{join($inputs, ", ")}]
field.class = {$transformation($class)}
field.operator = {$op}
field.inputs = {join($inputs, ", ")}

[frames dispatch]
function = *::fallback
derives = mgb::imperative::Operator
slot = last
line = {unqualified($class)}::fallback handles {*this ?? $outer_op} on [{join($inputs, ", ")}]
field.class = {unqualified($class)}
field.operator = {*this ?? $outer_op}
field.inputs = {join($inputs, ", ")}

[frames stop]
title = Stopped
place = summary
function = mgb::imperative::debug::notify_event
optional = yes
line = at debug::notify_event, for the event "{event}"
field.event = {event}

[frames stop]
function = mgb::imperative::apply
optional = yes
when = $innermost
line = at apply, about to dispatch {op ?? def}

[list transformations]
title = Transformations, outermost first
scope = thread
each = $context.transformations
line = {$index}  {unqualified(typename(*$it))}{$index + 1 == $context.next_transformation
    ? "  <- dispatch is here" : $index < $context.next_transformation ? "  (entered)" : ""}
field.class = {unqualified(typename(*$it))}
field.entered = {$index < $context.next_transformation}

[value scopes]
title = Scopes
scope = thread
when = $context.scopes
line = {join($context.scopes, " > ")}

[list operators]
title = Operator types, by type code
optional = yes
each = $operator_types ?? (&$operator_types ? recognise("OperatorTypes", $operator_types).types : 0)
line = {$index}  {replace(`{$it}`, "^mgb::imperative::", "")}
field.index = {$index}
field.type = {$it}

[type mgb::imperative::Span<*>]
items = $span(*this)

[type megdnn::SmallVector<*> | megdnn::SmallVectorImpl<*>]
optional = yes
items = elements(*this, m_begin_ptr, m_end_ptr)

; In a list, the content is subject to the privacy rules as any other value is.
[type mgb::Maybe<*>]
optional = yes
summary = {m_ptr ? `Some {list(*m_ptr)}` : "None"}

[type mgb::imperative::Subgraph]
optional = yes
summary = ({$variables(inputs)}) => {{{
    join(map(constants, `%{$it.first} = constant; `), "")}{
    join(map(exprs, `{$variables($it.outputs)} = {*$it.op}({$variables($it.inputs)}); `), "")}{
    outputs ? $variables(outputs) : "()"}}}

[type mgb::imperative::EncodedSubgraph]
optional = yes
summary = {$mask(input_mask)} {graph} {$mask(output_mask)}

[type mgb::imperative::interpreter::Interpreter::HandleImpl]
optional = yes
handle = yes
summary = TensorInfo {$tensor(this)->id}{$tensor(this)->name ? ` "{$tensor(this)->name}"` : ""}: {
    $tensor(this)->desc.layout} on {$tensor(this)->desc.comp_node}

[type mgb::imperative::ValueRef]
summary = {!m_storage.m_storage ? "empty" : `#{m_storage.m_storage->m_pointer->m_id}{
    m_storage.m_storage->m_pointer == $latest(m_storage.m_storage) ? ""
        : `->#{$latest(m_storage.m_storage)->m_id}`} {*$latest(m_storage.m_storage)}{
    $latest(m_storage.m_storage)->m_watching ? " (watched)" : ""}`}

[type mgb::imperative::InterpreterValue]
summary = {$desc.layout.dtype} {$desc.layout.ndim ? $shape($desc.layout) : "{?}"} on {$desc.comp_node}{
    m_name ? ` "{m_name}"` : ""}

[type mgb::imperative::ScalarValue | mgb::imperative::TracingValue]
summary = {unqualified(typename(*this))}({m_value})

[type mgb::imperative::GradValue]
summary = GradValue({m_value}, key: {m_key ? `"{m_key->m_name}"` : "none"}, slot: {m_slot})

[type mgb::imperative::GradSlotPtr]
optional = yes
summary = {(m_fn.m_storage ?? m_fn) ? (m_fn.m_storage->m_pointer ?? m_fn)->m_slots[m_index] : "empty"}

[type mgb::imperative::GradSlot]
optional = yes
summary = {{grad: {m_grad}{(callback._M_manager ?? callback.__f_.__f_) ? ", with a callback" : ""}}}

[type mgb::imperative::FormattedTensorValue]
optional = yes
summary = FormattedTensorValue({m_value}, format: {m_format})

[type mgb::imperative::ComplexTensor]
optional = yes
summary = ComplexTensor({m_real}, {m_imag})

[type mgb::imperative::HostValue | mgb::imperative::DeviceValue]
summary = {unqualified(typename(*this))} {m_dtype} {m_shape} on {m_storage.m_comp_node}

[type mgb::imperative::HostStorage | mgb::imperative::DeviceStorage]
optional = yes
summary = {unqualified(typename(*this))} on {m_comp_node}

[type mgb::imperative::ShapeValue]
optional = yes
summary = ShapeValue {$shape(*this)}

[type mgb::imperative::BoolValue | mgb::imperative::IntegerValue]
optional = yes
summary = {unqualified(typename(*this))}({m_value})

[type mgb::imperative::ErrorValue]
optional = yes
summary = ErrorValue("{m_message}")

[type mgb::imperative::Value]
summary = {unqualified(typename(*this))}

[type mgb::imperative::ValueShape | megdnn::TensorShape]
summary = {$shape(*this)}

; Each extent has its stride after it.
[type megdnn::TensorLayout]
summary = {{{join(map($extents(*this), `{$it}({stride[$index]})`), ",")}{
    !format.m_impl || is(*format.m_impl, "megdnn::DefaultTensorFormat") ? ""
        : ` @ {unqualified(typename(*format.m_impl))}`} {dtype}}}

[type megdnn::DType]
summary = {m_trait ? m_trait->name : "no dtype"}

[type mgb::CompNode]
summary = {m_impl ? $device(dynamic(*m_impl).m_locator) : "no device"}

[type mgb::imperative::Format]
optional = yes
summary = {pick((int)m_type, "default", "nchw", "nhwc")}

[type mgb::imperative::OpDef]
summary = {unqualified(typename(*this))}{{{join(fields(*this), ", ")}}}

[type mgb::imperative::ApplyOp]
summary = {m_op}

[type mgb::imperative::GetAttr]
summary = GetAttr{{attr: {m_attr}}}

[type mgb::imperative::CreateTensor]
summary = CreateTensor{{kind: {m_kind}, device: {m_device}, dtype: {m_dtype}, shape: {m_shape}{
    `, format: {m_format}` ?? ""}}}

[type mgb::imperative::RenameValue]
summary = RenameValue{{name: "{m_name}"}}

[type mgb::imperative::SetFormat | mgb::imperative::AsFormat]
optional = yes
summary = {unqualified(typename(*this))}{{format: {m_format}}}

[type mgb::imperative::PushScope | mgb::imperative::PopScope]
optional = yes
summary = {unqualified(typename(*this))}{{name: "{name}"}}

[type mgb::imperative::Operator]
summary = {unqualified(typename(*this))}

; Without DWARF. Each transformation's priority is its index, which no other vector of them has.
[layout Context]
transformations = vector<shared_ptr<Transformation>>
scopes = vector<string>
next_transformation = size_t
empty = !transformations && !next_transformation
check = size(transformations) <= 1000 && next_transformation <= size(transformations) &&
    size(filter(transformations, valid(*$it) && $it->m_priority == $index)) == size(transformations) &&
    size(scopes) <= 1000

[layout Transformation]
virtuals = vtable
m_priority = size_t @ 24
check = is(*this, "mgb::imperative::Transform*")

[layout OperatorTypes]
types = vector<type_index>
empty = !types
check = size(types) <= 1000 && size(filter(types, `{$it}`)) == size(types)
