; NumPy 1 and 2, in any Python.
[profile numpy]
description = NumPy's arrays, by their dtype and shape
modules = _multiarray_umath.*

; What follows an array's object header.
[layout Array]
data = void*
rank = int
dimensions = long*
strides = long*
base = void*
dtype = void*
check = rank >= 0 && rank <= 64 && (is(object(dtype), "numpy.dtype") ?? 0) &&
    !filter(array(dimensions, rank), $it < 0)

[define]
; The header is longer in a Python without the GIL.
after(array, words) = at("Array", (void **)$array + $words)
number(kind, dtype) = `{$kind}{8 * $dtype.itemsize}`
name(dtype) = $dtype.kind == 'i' ? $number("int", $dtype) :
    $dtype.kind == 'u' ? $number("uint", $dtype) :
    $dtype.kind == 'f' ? $number("float", $dtype) :
    $dtype.kind == 'c' ? $number("complex", $dtype) : replace($dtype.type.__name__, "_$", "")
describe(a) = `{$name(object($a.dtype))}[{$a.rank ? join(array($a.dimensions, $a.rank), ", ") : ""}]`

[type numpy.ndarray]
summary = {$describe($after(this, 2) ?? $after(this, 4))}
