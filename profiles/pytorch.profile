; PyTorch 1.13 to 2.14, as released: symbols but no types. Each structure is checked, and what fails
; is not shown.
[profile pytorch]
description = PyTorch: the dispatch backtrace, operands, transformations and the module path
modules = libc10.so* | libtorch_cpu.so* | libtorch_python.so* | libtorch.so* | libtorch_cuda.so*
versions = 2.13 | 2.3 | 1.13
skip = c10::detail::torchCheck* | c10::detail::torchInternalAssertFail | c10::ThrowEnforce*
; Inductor names what it generates after a hash of 51 characters.
skip-file = */c???????????????????????????????????????????????????.*

[define]
none = filter(list(0), false)
nothing = first($none)
unrecognised = only(list(0, 1))
level = "^at::_ops::\\w+::(call|redispatch)$|^c10::Dispatcher::(call|redispatch)Boxed\\w*$"
python = "^_?Py(Eval|Object)_"

; A generated entry point has its operator's handle in a static, and a boxed call is given one.
entry_behind(address) = at("operator", *(void **)$address)
own_entry = match($function, "^at::_ops::") ? only(map(addresses("code"), $entry_behind($it)))
    : $entry_behind(argument(1))
      ?? only(map(addresses("registers"), at("operator", $it) ?? $entry_behind($it)))
entry = $own_entry ?? outer("^at::_ops::", $own_entry, "^torch::(?!autograd::VariableType)|^at::native::")
overload(entry) = size($entry.overload) ? `{$entry.name}.{$entry.overload}` : `{$entry.name}`

; The kernel that a level has chosen has the key in its name.
kernel = join(list("wrapper_[A-Z]", "VariableType::", "ADInplaceOrView::", "^at::autocast::", "_generated_plumbing",
    "[fF]unctionaliz(ation::|eFallback)", "dynamicLayer(Front|Back)", "python(TLSSnapshot)?Fallback",
    "[aA]utogradNotImplementedFallback", "batchedTensorForLoop"), "|")
key_of(name) = match($name, "^at::autocast::") ? "Autocast"
    : match($name, "_generated_plumbing|batchedTensorForLoop") ? "FuncTorchBatched"
    : match($name, "ADInplaceOrView::") ? "ADInplaceOrView"
    : match($name, "VariableType::|NotImplementedFallback") ? "Autograd"
    : match($name, "dynamicLayerFront") ? "FuncTorchDynamicLayerFrontMode"
    : match($name, "dynamicLayerBack") ? "FuncTorchDynamicLayerBackMode"
    : match($name, "pythonTLSSnapshot") ? "PythonTLSSnapshot"
    : match($name, "pythonFallback") ? "Python"
    : match($name, "unctionaliz") ? "Functionalize"
    : match($name, "wrapper_([A-Za-z]+)_")
key = inner($kernel, $key_of($function), $level) ?? ""

; Tensors.
tensor(address) = at("tensor", *(void **)$address)
sizes(t) = $t.rank <= 5 ? array($t.inline_sizes, $t.rank) : array(*(int64_t **)$t.inline_sizes, $t.rank)
strides(t) = $t.rank <= 5 ? array($t.inline_sizes + 5, $t.rank)
    : array(*(int64_t **)$t.inline_sizes + $t.rank, $t.rank)
shape(t) = `[{join($sizes($t), ", ")}]`
dtype(t) = pick($t.dtype, "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64",
    "complex32", "complex64", "complex128", "bool", "qint8", "quint8", "qint32", "bfloat16", "quint4x2",
    "quint2x4", "bits1x8", "bits2x4", "bits4x2", "bits8", "bits16", "float8_e5m2", "float8_e4m3fn",
    "float8_e5m2fnuz", "float8_e4m3fnuz", "uint16", "uint32", "uint64", "uint1", "uint2", "uint3", "uint4",
    "uint5", "uint6", "uint7", "int1", "int2", "int3", "int4", "int5", "int6", "int7", "float8_e8m0fnu",
    "float4_e2m1fn_x2")
item_size(t) = $t.dtype > 29 ? 1 : pick($t.dtype, 1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2, 1,
    1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 2, 4, 8)
device_type(t) = pick($t.device_type, "cpu", "cuda", "mkldnn", "opengl", "opencl", "ideep", "hip", "fpga",
    "maia", "xla", "vulkan", "metal", "xpu", "mps", "meta", "hpu")
device(t) = !$t.has_device ? "" : $t.device_index < 0 ? $device_type($t) : `{$device_type($t)}:{$t.device_index}`
; A nested tensor, or one with symbolic sizes, keeps its shape elsewhere and looks empty.
is_tensor(t) = is($t, "c10::TensorImpl") && $t.references && $t.rank <= 64 && $t.dtype < 46 &&
    $t.has_device <= 1 && $t.offset >= 0 && product($sizes($t)) == $t.numel &&
    (!$t.storage || is(*$t.storage, "c10::StorageImpl")) &&
    ($t.numel || !$t.extras && !is($t, "*NestedTensorImpl"))
describe(t) = `{$dtype($t)}{$shape($t)}`
is_empty(t) = $t.storage && $t.numel && !$t.storage->data && $device($t) == "cpu"

; Whether an element, counted from the tensor's first, can be one of its own. Views of one storage
; may be interleaved, so each stride that the larger ones are multiples of is tested too.
steps(t) = filter(map($sizes($t), list($it, $strides($t)[$index])), $it[0] > 1 && $it[1] > 0)
span(steps) = 1 + sum(map($steps, ($it[0] - 1) * $it[1]))
in_gap(element, steps, stride) = !size(filter($steps, $it[1] > $stride && $it[1] % $stride)) &&
    $element % $stride >= $span(filter($steps, $it[1] < $stride))
covers(element, steps) = $element < (uint64_t)$span($steps) &&
    !size(filter($steps, $in_gap($element, $steps, $it[1])))
holds_fault(t) = ($t.storage && $t.numel && crash("access") != "execute" && $covers(
    (crash("address") - $t.storage->data) / $item_size($t) - $t.offset, $steps($t))) ?? false

; The schema says which arguments are tensors, and what they are called.
schema(entry) = at("schema", (char *)&$entry + 128) ?? at("schema", (char *)&$entry + 136)
inside(type) = is(*$type, "c10::ListType") ? $type->element
    : is(*$type, "c10::OptionalType") ? $type->contained : $type
takes_tensors(argument) = is(*$inside($inside($argument.type)), "c10::TensorType")
is_in_place(entry) = match($entry.name, "[^_]_$|::__i\\w+__$") ? true : false

; The tensors of one argument, as a list.
some(t) = $t.rank >= 0 ? list($t) : $nothing
row_of(start, count) = $count > 65536 ? $nothing : map(array((void **)$start, $count), at("tensor", $it))
unless_none(reference) = is(at("type", *(void **)$reference), "c10::UndefinedTensorImpl") ? $none
      : $some($tensor($reference))

; A boxed call has them at the end of a stack of tagged values.
unbox(value) = $value.tag == 0 ? $none : $value.tag == 1 ? $unless_none(&$value) : $nothing
boxed_in(stack, schema) = map($schema.arguments, !$takes_tensors($it) ? $none
    : $unbox($stack.values[size($stack.values) - size($schema.arguments) + $index]) ?? 0)

; Any other call has them where x86-64 passes them. What comes after an unknown type is not sought.
width(type) = match($type, "[&*]$|^(long|int|bool|c10::(SymInt|DispatchKeySet|ScalarType|Layout|MemoryFormat))$") ? 1
    : match($type, "^(std|c10)::optional<(bool|c10::(ScalarType|Layout|Device|MemoryFormat|SymInt))>$") ? 1
    : match($type, "^c10::ArrayRef<|^(std|c10)::(basic_string_view<|optional<long>$)") ? 2
    : match($type, "^double$|^c10::OptionalArrayRef<long>$") ? 0 : 100
; A pair that does not fit in the registers goes to the stack, and leaves the last one to the next.
place(types, hidden, at) = $hidden + sum(map(filter($types, $index < $at), $width($it)))
is_straight(types, hidden, at) = $place($types, $hidden, $at) < 100 && !size(filter($types, $index <= $at &&
    ($width($it) == 2 && $place($types, $hidden, $index) == 5 ||
     match($it, "OptionalArrayRef") && $place($types, $hidden, $at) > 5)))
is_unboxed_list(reference) = ((int *)$reference)[4] == 0
passed_as(type, place) = match($type, "^at::Tensor( const)?&$") ? $unless_none(argument($place))
    : match($type, "::optional<at::Tensor> const&$")
      ? (((uint8_t *)argument($place))[match($type, "^std") ? 8 : 0]
      ? $unless_none((char *)argument($place) + (match($type, "^std") ? 0 : 8)) : $none)
    : $type == "c10::ArrayRef<at::Tensor>" ? $row_of(argument($place), (uint64_t)argument($place + 1))
    : $type == "c10::IListRef<at::Tensor> const&" && $is_unboxed_list(argument($place))
      ? $row_of(*(void **)argument($place), ((uint64_t *)argument($place))[1])
    : $nothing
; A result that is a new object is made at a hidden first argument.
hidden(entry, schema) = size($schema.results) != 1 ? size($schema.results) > 1
    : !($is_in_place($entry) || last($schema.arguments).is_out ||
        match(typename(*$schema.results[0].type), "::(Bool|Int|Float)Type$"))
unboxed_in(types, extra, hidden, schema) = $extra > 2 || !(($rsp ?? 0) != 0) ? $none
    : map($schema.arguments, !$takes_tensors($it) ? $none
        : ($is_straight($types, $hidden, $extra + $index)
           ? $passed_as($types[$extra + $index], $place($types, $hidden, $extra + $index)) : 0) ?? 0)
seen_here(entry, schema) = (match($function, "Dispatcher::callBoxed$") ? $boxed_in(at("stack", argument(2)), $schema)
    : match($function, "^c10::(impl::make_boxed_from|Dispatcher::redispatchBoxed)")
      ? $boxed_in(at("stack", argument(3)), $schema)
    : $unboxed_in(parameters(), size(parameters()) - size($schema.arguments), $hidden($entry, $schema), $schema))
      ?? $none

; The frames around a level that were given the same arguments. Each keeps some of them.
wrappers = "c10::impl::(wrap_kernel_functor_unboxed_|make_boxed_from_unboxed_functor)<"
keeps_them = "torch::(autograd::VariableType|ADInplaceOrView)::"
first_alike(name) = inner(`^(?!{$wrappers}|{$keeps_them}|at::[^<]*wrapper_[A-Z]|at::native::{$name}$)`, $frame + 1)
      ?? $frame
last_alike = !match($function, "::redispatch$") ? $frame
    : outer(`^(?!{$keeps_them}|{$wrappers}.*(VariableType|ADInplaceOrView)::|at::_ops::[^:]+::redispatch$)`,
        match($function, "^at::_ops::\\w+::call$") ? $frame : $frame - 1) ?? $frame
sightings(entry, from, to) = filter(frames("*", (($frame >= $from && $frame <= $to) ?? false)
    ? $seen_here($entry, $schema($entry)) : $none), size($it))
is_list(value) = (size($value) >= 0) ?? false
agreed(lists) = size(filter($lists, size($it) != size($lists[0]) || (size($it) && &$it[0] != &$lists[0][0])))
      ? $nothing : first($lists)
tensors_at(sightings, at) = $agreed(filter(map($sightings, $it[$at]), $is_list($it)))

; An operand is list(role, name, tensor, whether it may be read). The tensor is 0 if it was not found.
inputs_before(schema, at) = size(filter($schema.arguments, $index < $at && $takes_tensors($it)))
role(schema, at) = $schema.arguments[$at].is_out ? "output" : `input {$inputs_before($schema, $at)}`
rows(role, argument, tensors) = !$is_list($tensors) ? list(list($role, `{$argument.name}`, 0, false))
    : filter(map($tensors, list($role, is(*$argument.type, "c10::ListType") ? `{$argument.name}[{$index}]`
      : `{$argument.name}`,
        $it ?? 0, !$argument.is_out)), $index < 4 || $holds_fault($it[2]))
arguments(schema, sightings) = concat(map($schema.arguments,
    $takes_tensors($it) ? $rows($role($schema, $index), $it, $tensors_at($sightings, $index) ?? 0) : $none))

; A structured kernel is an object on the stack, and makes its result before it runs.
kernel_of(name) = last(filter(map(on_stack("at::impl::MetaBase"), &at("type", $it)),
    match(typename(*$it), `structured_(.+_)?{$name}_.*functional$`) ?? false))
iterated(kernel) = is(*$kernel, "at::TensorIteratorBase") ? map(
    array(at("iterator", $kernel).operands, at("iterator", $kernel).count),
    at("tensor", $it.original) ?? at("tensor", $it.tensor)) : $nothing
made(kernel) = is(*$kernel, "at::TensorIteratorBase") ? $iterated($kernel)[0] : $tensor((char *)$kernel + 8)
result(tensor) = $tensor.rank >= 0 ? list(list("output", "", $tensor, false)) : $nothing
; Other kernels may reorder or reshape what they iterate over.
plainly_iterated(schema, tensors) = match(join(map(filter($schema.arguments, $takes_tensors($it)), $it.name), " "),
      "^self( other)?$") &&
    size($tensors) == 1 + $inputs_before($schema, 64) && $schema.arguments[0].name == "self"
    ? list(map($schema.arguments, $takes_tensors($it) ? $some($tensors[1 + $inputs_before($schema, $index)]) ?? 0
      : $none)) : $none
; Its impl() gets the leading tensors as they are, but may get other arguments in another form.
implemented(schema) = list(map($schema.arguments, !$takes_tensors($it) ? $none
    : ($inputs_before($schema, $index) == $index && !$it.is_out && $is_straight(parameters(), 1, $index)
       ? $passed_as(parameters()[$index], $place(parameters(), 1, $index)) : 0) ?? 0))
operands_with(entry, schema, kernel) = concat(list($result($made($kernel)) ?? $none, $arguments($schema, concat(list(
    $sightings($entry, $first_alike(unqualified($entry.name)), $last_alike),
      $plainly_iterated($schema, $iterated($kernel)) ?? $none,
    inner("^at::native::structured_[^:]+::impl$", ($rsp ?? 0) ? $implemented($schema) : $none, $level) ?? $none)))))
operands_of(entry) = $operands_with($entry, $schema($entry), $kernel_of(unqualified($entry.name)))
operands = outer($level, $operands_of($entry), $python)
if_any_found(operands) = size(filter($operands, ($it[2].rank >= 0) ?? false)) || !size($operands) ? $operands : $nothing
is_at_fault(operand) = $holds_fault($operand[2]) && ($operand[3] || crash("access") == "write")
; Two tensors that overlap leave it open which one was meant.
sole(operands) = size(filter($operands, &$it[2] != &$operands[0][2])) ? $nothing : first($operands)
suspects = filter($operands, $is_at_fault($it))
marked(operands, is_sure) = map($operands, list($it[0], $it[1], $it[2],
    !(($it[2].rank >= 0) ?? false) ? "" : !$is_at_fault($it) ? "false" : $is_sure ? "true" : "maybe"))
judged(operands) = $marked($operands, (size($sole(filter($operands, $is_at_fault($it)))) > 0) ?? false)

; An operator may call others. Which ones can depend on the sizes, so the user's is the one to sign with.
running = outer($level, `{$entry.name}`, $python)
outermost(python) = first(filter(frames("*", (($frame < $python && match($function, $level)) ?? false)
    ? `{$entry.name}` ?? "" : ""), $it))
asked = $outermost(outer($python, $frame) ?? 1 << 30)
within = $asked == $running ? "" : `, inside {$asked}`

; A mode only passes a call on, unless it is seen to make another call than the one that it was given.
binding = match($function, "THPVariable_(\\w+)")
is_relay = match($function, "^(at|c10|torch)::") ? true
    : match($function, "__torch_dispatch__$")
      ? (inner($level, `{$entry.name}`) == outer($level, `{$entry.name}`)) ?? true
    : match($function, "__torch_function__$")
      ? (inner("THPVariable_", $binding) == outer("THPVariable_", $binding, "^_PyEval_EvalFrameDefault")) ?? true
    : false

in_library = match(crash("module"), "/lib(torch|c10|mkl|openblas|blas|blis|lapack|dnnl|sleef|fbgemm)[^/]*$")
is_fault = crash("access") && $in_library
loss(t) = $is_empty($t) ? "whose storage is empty"
    : crash("address") - $t.storage->data >= (uint64_t)$t.storage->bytes ? "which reaches past the end of its storage"
    : crash("kind") == "read-only-write" ? "which is read-only"
    : crash("kind") == "file-mapping" ? "whose file is too short" : "whose memory is gone"
sentence(operand) = `{crash("access") == "write" ? "wrote" : "read"} {$operand[0]}{match($operand[1], "]") ? ` ({$operand[1]})` : ""}, {$describe($operand[2])}, {$loss($operand[2])}`

; A stripped build has lost its thread-locals, which is worth saying only of a thread that is in it.
local(name) = (symbol_size("c10::*autograd_state_tls") ?? 0) || outer("^(at|torch|c10)::", true) ? symbol($name)
      : $nothing

; A layer is popped while it hands an operator to the next, but it is still in the vector's room.
functorch = at("functorch", (void *)$local("at::functorch::*kFuncTorchTLS"))
layers = array($functorch.begin,
    $functorch.end - $functorch.begin + size(frames("at::functorch::dynamicLayerBack", 1)))

; So is a mode, which is then the first argument of a frame.
objects(modes) = map($modes, object(*(void **)$it))
lacks(list, wanted) = !size(filter($list, $it == $wanted))
modes(kept, method, class) = concat(list($kept, reverse(filter(frames($method, argument(0) ?? 0),
    (is($it, $class) ?? false) && $lacks($kept, $it)))))

grad_flags = !&$local("c10::*autograd_state_tls") ? $nothing
    : symbol_size("c10::*autograd_state_tls") == 1 ? (uint8_t)$local("c10::*autograd_state_tls")
    : symbol_size("c10::*autograd_state_tls") == 32 ? ((uint8_t *)&$local("c10::*autograd_state_tls"))[24]
    : $nothing

; The path to a module goes through containers, such as ModuleList, that are never called.
name_in(parent, child) = first(filter($parent._modules, $it[1] == $child))[0]
through(parent, child) = first(filter(map($parent._modules, `{$it[0]}.{$name_in($it[1], $child)}` ?? ""), $it))
through_two(parent, child) = first(filter(map($parent._modules, `{$it[0]}.{$through($it[1], $child)}` ?? ""), $it))
step(parent, child) = $name_in($parent, $child) ?? $through($parent, $child) ?? $through_two($parent, $child)
    ?? `<{typename($child)}>`
called = concat(list(frames("Module._call_impl", self), frames("_call_impl", self ?? 0)))
path(modules) = size($modules) == 1 ? typename($modules[0])
    : join(map(filter($modules, $index), $step($modules[$index], $it)), ".")

; A function that is written in Python has a node of one class for all.
node = at("node", (void *)$local("torch::autograd::tls_current_evaluating_node::*::var"))
node_name = is($node, "*PyNode") ? typename(last(filter(frames("*apply*", self ?? 0), is($it, "BackwardCFunction")
      ?? false))) ?? "PyNode"
    : unqualified(typename($node))

words(address, count) = map(array((void **)$address, $count), &$it)
script_name(frame) = only(map($words($frame.code, 64), at("function_name", $it))).text

[layout operator]
name = string
overload = string
check = match(name, "^\\w+::\\w+$") && (size(overload) == 0 || match(overload, "^\\w+$"))

[layout type]
table = vtable
element = type* @ 32
contained = type* @ 72

[layout argument]
name = string
type = type*
is_out = uint8_t @ 105
sizeof = 112

[layout schema]
arguments = vector<argument>
results = vector<argument>
check = size(arguments) && size(arguments) <= 64 && size(results) <= 64 &&
    !size(filter(arguments, !(match($it.name, "^\\w+$") && is(*$it.type, "c10::Type") && $it.is_out <= 1)))

[layout tagged]
payload = void*
tag = uint32_t
sizeof = 16

[layout stack]
values = vector<tagged>
check = size(values) <= 65536 && !size(filter(values, $it.tag > 40))

; 1.13 has reference counts of twice the size.
[layout storage]
version = 1.13
table = vtable
data = uint64_t @ 24
bytes = int64_t @ 56

[layout storage]
table = vtable
data = uint64_t @ 16
bytes = int64_t @ 48

; 2.13 has one word less for the Python object.
[layout tensor]
version = 2.13
table = vtable
references = uint32_t
storage = storage* @ 16
extras = void* @ 32
rank = uint64_t @ 56
inline_sizes = int64_t[10]
offset = int64_t
numel = int64_t
dtype = uint16_t
device_type = int8_t
device_index = int8_t
has_device = uint8_t
check = $is_tensor(*this)

[layout tensor]
version = 2.3
table = vtable
references = uint32_t
storage = storage* @ 16
extras = void* @ 32
rank = uint64_t @ 64
inline_sizes = int64_t[10]
offset = int64_t
numel = int64_t
dtype = uint16_t
device_type = int8_t
device_index = int8_t
has_device = uint8_t
check = $is_tensor(*this)

[layout tensor]
version = 1.13
table = vtable
references = uint64_t
storage = storage* @ 24
extras = void* @ 40
rank = uint64_t @ 72
inline_sizes = int64_t[10]
offset = int64_t
numel = int64_t
dtype = uint16_t
has_device = uint8_t
device_type = int8_t
device_index = int8_t
check = $is_tensor(*this)

[layout operand]
tensor = void* @ 96
original = void* @ 112
sizeof = 136

; 2.13 has no names for dimensions.
[layout iterator]
version = 2.13
operands = operand* @ 184
count = uint32_t
room = uint32_t
check = count && count <= room && room <= 64 && valid(at("tensor", operands[0].tensor))

[layout iterator]
version = 2.3
operands = operand* @ 240
count = uint32_t
room = uint32_t
check = count && count <= room && room <= 64 && valid(at("tensor", operands[0].tensor))

[layout layer]
kind = int
level = int64_t
sizeof = 80

[layout functorch]
table = vtable
begin = layer*
end = layer*
room = layer*
check = is(*this, "*FuncTorchTLS") && begin <= end && end <= room && room - begin <= 64 &&
    ((char *)room - (char *)begin) % 80 == 0

[layout modes]
stack = vector<shared_ptr<void*>>
check = size(stack) <= 64

[layout node]
table = vtable
check = is(*this, "torch::autograd::Node")

[layout script_frame]
code = void*
counts = void*
sizeof = 104

[layout script_frames]
all = vector<script_frame>
check = size(all) && size(all) <= 256 && $script_name(all[0])

[layout function_name]
text = string
check = match(text, "^[A-Za-z_<][\\w.<> -]*$")

[type torch.Tensor]
optional = yes
summary = {$describe($tensor((char *)this + 16) ?? $tensor((char *)this + 24))}

[type at::TensorBase]
optional = yes
summary = {$describe($tensor(this))}

; The roles in an operator that another one chose can change with the sizes.
[cause operand]
when = $is_fault
line = {$running} {$sentence($sole($suspects))}{$within}
signature = {$asked}{$within == "" ? ` {$sole($suspects)[0]}` : ""}
pass-over = $is_relay

[cause empty]
when = $is_fault && size($suspects) && !size(filter($suspects, !$is_empty($it[2])))
line = {$running} used a tensor whose storage is empty{$within}
signature = {$asked}
pass-over = $is_relay

[cause error]
when = crash("kind") == "uncaught-exception" && $in_library
line = {crash("what")} in {$running}{$within}
signature = {$asked}
pass-over = $is_relay

[cause operator]
when = (crash("access") || match(crash("kind"), "^(division|illegal)")) && $in_library
line = {crash("what")} in {$running}{$within}
signature = {$asked}
pass-over = $is_relay

[cause boxed]
when = $is_fault && !(crash("function") ?? false) && outer("invokeOperatorFromPython", true, $python)
line = {crash("what")} in an operator of a stripped PyTorch
signature = operator
pass-over = $is_relay

[cause compiled]
when = crash("access") && outer("^(kernel|cpp_fused)", $frame < 4 && match($module, "^c[a-z2-7]{51}\\."), $python)
line = {crash("what")} in a kernel from torch.compile
signature = torch.compile
pass-over = $is_relay

[frames dispatch]
title = Dispatch backtrace
function = at::_ops::*::call | at::_ops::*::redispatch | c10::Dispatcher::callBoxed* | c10::Dispatcher::redispatchBoxed
fold = yes
line = {$overload($entry) ?? "an operator that is not recognised"}  {$key}
field.operator = {$overload($entry) ?? ""}
field.key = {$key}

; This fallback has the next level inlined into it.
[frames dispatch]
function = c10::BoxedKernel::make_boxed_function*
when = match($function, "pythonTLSSnapshotFallback") && $key
fold = yes
line = {$overload($entry) ?? "an operator that is not recognised"}  {$key}
field.operator = {$overload($entry) ?? ""}
field.key = {$key}

; A stripped build names no kernels and no boxed calls. Asking for a local symbol makes it say so.
[value dispatch]
when = outer($level, true) && !symbol_size("c10::*autograd_state_tls")
line = no keys

[list operands]
title = Operands
scope = thread
each = outer(`{$level}|invokeOperatorFromPython`, true, $python) ? $judged($if_any_found($operands)) ?? $unrecognised
      : $nothing
line = {$it[0]}{$it[1] ? ` ({$it[1]})` : ""}: {`{$describe($it[2])}, {$device($it[2])}` ?? "not found"}{
    ($is_empty($it[2]) ?? false) ? ", its storage is empty" : ""}{$it[3] == "true" ? "  <- the fault"
      : $it[3] == "maybe" ? "  <- may hold the fault" : ""}
field.role = {$it[0]}
field.name = {$it[1]}
field.dtype = {$dtype($it[2]) ?? ""}
field.shape = {$shape($it[2]) ?? ""}
field.device = {$device($it[2]) ?? ""}
field.faulted = {$it[3] == "maybe" ? "" : $it[3]}

[list transformations]
title = Transformations
scope = thread
each = (void *)$local("at::functorch::*kFuncTorchTLS") && $functorch.begin ? map($layers,
    &$it < $functorch.room && $it.level == $index + 1 && $it.kind >= 1 && $it.kind <= 4
    ? pick($it.kind - 1, "vmap", "grad", "jvp", "functionalize") : $unrecognised) : $nothing
line = {$it}
field.name = {$it}

[list transformations]
each = $modes($objects(at("modes", (char *)&$local("at::impl::pythonTorchFunctionState") + 8).stack),
    "*__torch_function__", "TorchFunctionMode")
line = {typename($it)}, a function mode
field.name = {typename($it)}

; A block with enabled=False is open too, but leaves autocast's keys, from bit 39, excluded.
[value transformations]
when = outer("^at::autocast::", true) || ((int)$local("at::autocast::*nesting") > 0 &&
    ((uint64_t *)&$local("c10::impl::raw_local_dispatch_key_set"))[1] >> 39 & 0x1ff)
line = autocast
field.name = autocast

[list transformations]
each = $modes($objects(at("modes", $local("c10::impl::torchDispatchModeState")).stack),
    "*__torch_dispatch__", "TorchDispatchMode")
line = {typename($it)}, a dispatch mode
field.name = {typename($it)}

; In a thread that has never asked, all of the flags are clear.
[value transformations]
when = $grad_flags && ($grad_flags & 3) != 1
line = {$grad_flags & 2 ? "inference_mode" : "no_grad"}
field.name = {$grad_flags & 2 ? "inference_mode" : "no_grad"}

[list trace]
title = Trace context
scope = thread
each = size($called) ? list($path($called)) : $nothing
line = module {$it}{size($called) > 1 ? ` ({typename(last($called))})` : ""}
field.name = {$it}

[value trace]
when = (void *)$local("torch::autograd::tls_current_evaluating_node::*::var")
line = autograd node {$node_name}
field.name = {$node_name}

[list trace]
each = (void *)$local("torch::jit::tls_int_state_ptr_")
    ? map(only(map($words((void *)$local("torch::jit::tls_int_state_ptr_"), 48), at("script_frames", $it))).all,
      $script_name($it))
      ?? $unrecognised
    : $nothing
line = TorchScript function {$it}
field.name = {$it}
