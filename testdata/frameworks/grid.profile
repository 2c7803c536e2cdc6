[profile grid]
modules = libgrid_base.so | libgrid_ops.so

[define]
operator = only(map(addresses("code"), at("operator", *(void **)$it))).name
running = outer("^grid::(add|scale)$", $operator)
loop = outer("^grid::launch", at("loop", last(on_stack("grid::Loop"))))
buffers = map($loop.operands, at("buffer", $it))
holds_fault(buffer) = crash("address") - (uint64_t)$buffer.data < (uint64_t)(4 * $buffer.count)
shape(buffer) = `[{join($buffer.sizes, ", ")}]`
faulted = first(filter(map($buffers, list($index, $it)), $holds_fault($it[1])))

[layout operator]
name = string
check = match(name, "^grid::\\w+$")

[layout buffer]
table = vtable
sizes = long[2]
count = long
data = int*
check = is(*this, "grid::Buffer") && product(sizes) == count

[layout loop]
table = vtable
operands = void*[2]
check = is(*this, "grid::Loop")

[layout cell]
first = int
sizeof = 24

[cause operand]
when = $faulted
line = {$running} {crash("access")} operand {$faulted[0]}, {$shape($faulted[1])}
signature = {$running}
pass-over = $function == "relay"

[frames dispatch]
function = grid::add | grid::scale | grid::launch*
fold = yes
line = {$operator ?? "launch"} by {inner("^grid::kernel", match($function, "<(\\d)>"))}

[list operands]
scope = thread
each = $buffers
line = {$shape($it)}

[value precision]
scope = thread
line = {(int)symbol("grid::set_precision*::precision")}
