; PyTorch 1.13 to 2.14, as released: symbols but no types. Every layout has a check, and what fails
; it is not shown.
[profile pytorch]
description = PyTorch: the dispatch backtrace, operands, transformations and the module path
modules = libc10.so* | libtorch_cpu.so* | libtorch_python.so* | libtorch.so* | libtorch_cuda.so*
versions = 2.13 | 2.0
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
kernel = "wrapper_[A-Z]|VariableType::|ADInplaceOrView::|^at::autocast::|_generated_plumbing|[fF]unctionaliz(ation::|eFallback)|dynamicLayer(Front|Back)|python(TLSSnapshot)?Fallback|[aA]utogradNotImplementedFallback|batchedTensorForLoop"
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
    "float8_e5m2fnuz", "float8_e4m3fnuz", "uint16", "uint32", "uint64")
item_size(t) = $t.dtype > 29 ? 1 : pick($t.dtype, 1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2, 1,
    1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 2, 4, 8)
device_type(t) = pick($t.device_type, "cpu", "cuda", "mkldnn", "opengl", "opencl", "ideep", "hip", "fpga",
    "maia", "xla", "vulkan", "metal", "xpu", "mps", "meta", "hpu")
device(t) = !$t.has_device ? "" : $t.device_index < 0 ? $device_type($t) : `{$device_type($t)}:{$t.device_index}`
describe(t) = `{$dtype($t)}{$shape($t)}`
is_empty(t) = $t.storage && $t.numel && !$t.storage->data && $device($t) == "cpu"
span(sizes, strides) = 1 + sum(map($sizes, ($it - 1) * $strides[$index]))
holds_fault(t) = ($t.storage && $t.numel && crash("access") != "execute" &&
    crash("address") - $t.storage->data - $t.offset * $item_size($t) <
    (uint64_t)($span($sizes($t), $strides($t)) * $item_size($t))) ?? false

; An operand is list(role, tensor). An elementwise kernel has them in its iterator: the outermost
; one under the operator, since returned calls may have left others further in.
iterator = inner("TensorIteratorBase::(serial_)?for_each|TensorIteratorBase::parallel_reduce",
    true, $level)
iterator_operands(it) = map(array($it.operands, $it.count), list(
    $it.is_output ? "output" : `input {$index - size(filter(array(&$it - $index, $index), $it.is_output))}`,
    at("tensor", $it.tensor)))
from_iterator = $iterator ? $iterator_operands(at("iterator", last(on_stack("at::TensorIteratorBase")))) : $nothing

; Any other kernel has them as arguments: the first few that are tensors, after a hidden result.
leading(types) = first(filter(map(concat(list($types, list(""))),
    match($it, "^at::Tensor( const)?&$") ? -1 : (int)$index), $it >= 0))
keyed = match($function, "::redispatch$") ? 1 : 0
types = filter(parameters(), $index >= $keyed)
hidden = match($function, "^at::_ops::(\\w+?_(_\\w+)?|\\w+_out)::") ? 0 : 1
arguments = map(filter($types, $index < $leading($types)),
    list(`input {$index}`, $tensor(argument($hidden + $keyed + $index))))
are_read(operands) = size($operands) && size(filter($operands, $it[1].rank >= 0 ?? false)) == size($operands)
whole(operands) = ($are_read($operands) ?? false) ? $operands : $nothing
result = $whole(list(list("output", $tensor((char *)last(on_stack("at::impl::MetaBase")) + 8)))) ?? $none
; Outer levels of one operator may have been given other tensors, but Autograd passes them on.
passed = $whole($arguments) ?? outer("^at::_ops::\\w+::call$", $whole($arguments),
    "^(?!torch::autograd::VariableType::|torch::ADInplaceOrView::|c10::impl::wrap_kernel_functor_unboxed_<.*(VariableType|ADInplaceOrView)::|at::_ops::\\w+::redispatch)")
operands = outer($level, $whole($from_iterator) ?? concat(list($result, $passed)), $python)
faulted = first(filter($operands, $holds_fault($it[1])))
running = outer($level, `{$entry.name}`, $python)

in_library = match(crash("module"), "/lib(torch|c10|mkl|openblas|blas|blis|lapack|dnnl|sleef|fbgemm)[^/]*$")
is_fault = crash("access") && $in_library

; A layer is popped while it hands an operator to the next, but it is still in the vector's room.
functorch = at("functorch", (void *)symbol("at::functorch::*kFuncTorchTLS"))
layers = array($functorch.begin,
    $functorch.end - $functorch.begin + size(frames("at::functorch::dynamicLayerBack", 1)))

; So is a mode, which is then the `self` of a frame.
objects(modes) = map($modes, object(*(void **)$it))
lacks(list, wanted) = !size(filter($list, $it == $wanted))
modes(kept, method, class) = concat(list($kept, reverse(filter(frames($method, self ?? 0),
    (is($it, $class) ?? false) && $lacks($kept, $it)))))

grad_flags = symbol_size("c10::*autograd_state_tls") == 1 ? (uint8_t)symbol("c10::*autograd_state_tls")
    : symbol_size("c10::*autograd_state_tls") == 32 ? ((uint8_t *)&symbol("c10::*autograd_state_tls"))[24]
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

words(address, count) = map(array((void **)$address, $count), &$it)
script_name(frame) = only(map($words($frame.code, 128), at("function_name", $it))).text

[layout operator]
name = string
overload = string
check = match(name, "^\\w+::\\w+$") && (size(overload) == 0 || match(overload, "^\\w+$"))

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
rank = uint64_t @ 56
inline_sizes = int64_t[10]
offset = int64_t
numel = int64_t
dtype = uint16_t
device_type = int8_t
device_index = int8_t
has_device = uint8_t
check = is(*this, "c10::TensorImpl") && references && rank <= 64 && dtype < 64 && has_device <= 1 &&
    offset >= 0 && product($sizes(*this)) == numel && (!storage || is(*storage, "c10::StorageImpl"))

[layout tensor]
version = 2.0
table = vtable
references = uint32_t
storage = storage* @ 16
rank = uint64_t @ 64
inline_sizes = int64_t[10]
offset = int64_t
numel = int64_t
dtype = uint16_t
device_type = int8_t
device_index = int8_t
has_device = uint8_t
check = is(*this, "c10::TensorImpl") && references && rank <= 64 && dtype < 64 && has_device <= 1 &&
    offset >= 0 && product($sizes(*this)) == numel && (!storage || is(*storage, "c10::StorageImpl"))

[layout operand]
is_output = uint8_t @ 77
tensor = void* @ 96
sizeof = 136

; 2.13 has no names for dimensions.
[layout iterator]
version = 2.13
operands = operand* @ 184
count = uint32_t
room = uint32_t
check = count && count <= room && room <= 64 && operands[0].is_output <= 1 && valid(at("tensor", operands[0].tensor))

[layout iterator]
version = 2.0
operands = operand* @ 240
count = uint32_t
room = uint32_t
check = count && count <= room && room <= 64 && operands[0].is_output <= 1 && valid(at("tensor", operands[0].tensor))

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

[cause operand]
when = $is_fault && $faulted
line = {$running} {crash("access") == "write" ? "wrote" : "read"} {$faulted[0]}, {$describe($faulted[1])},
    {$is_empty($faulted[1]) ? "whose storage is empty" : crash("kind") == "read-only-write" ? "which is read-only"
     : crash("kind") == "file-mapping" ? "whose file is too short" : "whose memory is gone"}
signature = {$running}
skip = *__torch_dispatch__ | *__torch_function__

[cause operator]
when = ($is_fault || crash("kind") == "division-by-zero" || crash("kind") == "illegal-instruction") && $in_library
line = {crash("what")} in {$running}
signature = {$running}
skip = *__torch_dispatch__ | *__torch_function__

[cause boxed]
when = $is_fault && !(crash("function") ?? false) && outer("invokeOperatorFromPython", true, $python)
line = {crash("what")} in an operator of a stripped PyTorch
signature = operator
skip = *__torch_dispatch__ | *__torch_function__

[cause compiled]
when = crash("access") && outer("^(kernel|cpp_fused)", $frame < 4 && match($module, "^c[a-z2-7]{51}\\."), $python)
line = {crash("what")} in a kernel from torch.compile
signature = torch.compile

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
each = outer(`{$level}|invokeOperatorFromPython`, true, $python) ? $whole($operands) ?? $unrecognised : $nothing
line = {$it[0]}: {$describe($it[1])}, {$device($it[1])}{$is_empty($it[1]) ? ", its storage is empty" : ""}{$holds_fault($it[1]) ? "  <- the fault" : ""}
field.role = {$it[0]}
field.dtype = {$dtype($it[1])}
field.shape = {$shape($it[1])}
field.device = {$device($it[1])}
field.faulted = {$holds_fault($it[1]) ? "true" : "false"}

[list transformations]
title = Transformations
scope = thread
each = (void *)symbol("at::functorch::*kFuncTorchTLS") && $functorch.begin ? map($layers,
    &$it < $functorch.room && $it.level == $index + 1 && $it.kind >= 1 && $it.kind <= 4
    ? pick($it.kind - 1, "vmap", "grad", "jvp", "functionalize") : $unrecognised) : $nothing
line = {$it}
field.name = {$it}

[list transformations]
each = $modes($objects(at("modes", (char *)&symbol("at::impl::pythonTorchFunctionState") + 8).stack),
    "*__torch_function__", "TorchFunctionMode")
line = {typename($it)}, a function mode
field.name = {typename($it)}

; A block with enabled=False is open too, but leaves autocast's keys, from bit 39, excluded.
[value transformations]
when = outer("^at::autocast::", true) || ((int)symbol("at::autocast::*nesting") > 0 &&
    ((uint64_t *)&symbol("c10::impl::raw_local_dispatch_key_set"))[1] >> 39 & 0x1ff)
line = autocast
field.name = autocast

[list transformations]
each = $modes($objects(at("modes", symbol("c10::impl::torchDispatchModeState")).stack),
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
line = module {$it} ({typename(last($called))})
field.name = {$it}

[value trace]
when = (void *)symbol("torch::autograd::tls_current_evaluating_node::*::var")
line = autograd node {unqualified(typename(at("node", (void *)symbol("torch::autograd::tls_current_evaluating_node::*::var"))))}
field.name = {unqualified(typename(at("node", (void *)symbol("torch::autograd::tls_current_evaluating_node::*::var"))))}

[list trace]
each = (void *)symbol("torch::jit::tls_int_state_ptr_")
    ? map(only(map($words((void *)symbol("torch::jit::tls_int_state_ptr_"), 48), at("script_frames", $it))).all, $script_name($it))
    : $nothing
line = TorchScript function {$it}
field.name = {$it}
