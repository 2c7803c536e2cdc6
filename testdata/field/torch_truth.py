# mypy: disable-error-code="import"
"""Tensors that cannot be read, and what PyTorch says of its own state."""

import mmap
from typing import Any

import torch
from selfreport import Row, forbid, named, say_next_line, say_section
from torch.utils import _python_dispatch

Tensor = Any
REVOKED: set[int] = set()


def mapped(*shape: int, dtype: Any = torch.float32) -> Tensor:
    """A tensor on pages of its own."""
    size = torch.Size(shape).numel() * torch.empty(0, dtype=dtype).element_size()
    return torch.frombuffer(mmap.mmap(-1, size), dtype=dtype).view(*shape)


def revoke(tensor: Tensor, skip: int = 0) -> Tensor:
    REVOKED.add(tensor.data_ptr())
    forbid(tensor.data_ptr() + skip, tensor.numel() * tensor.element_size() - skip)
    return tensor


def revoked(*shape: int, dtype: Any = torch.float32) -> Tensor:
    return revoke(mapped(*shape, dtype=dtype))


def layers() -> list[str]:
    stack: list[Any] = getattr(torch._C._functorch, "get_interpreter_stack", list)() or []
    return [layer.key().name.lower() for layer in stack]


def unwrapped(tensor: Tensor) -> Tensor:
    """What the kernel gets, once each layer has taken its wrapper off."""
    while torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    return tensor


def operand(dtype: Any, shape: Any, faulted: bool = False, **more: str) -> Row:
    return {"dtype": str(dtype).removeprefix("torch."), "shape": str(list(shape)), "device": "cpu",
            "faulted": faulted, **more}


def operands(inputs: list[Tensor], shape: Any) -> list[Row]:
    # The user's modes must not see these questions.
    with getattr(torch._C, "DisableTorchFunction")():
        inputs = [unwrapped(tensor) for tensor in inputs]
        shape = shape or torch.broadcast_shapes(*(tensor.shape for tensor in inputs))
        return [operand(inputs[0].dtype, shape, role="output")] + [
            operand(tensor.dtype, tensor.shape, tensor.data_ptr() in REVOKED | {0},
                    role=f"input {index}") for index, tensor in enumerate(inputs)]


def say_transformations(gradless: bool, popped: list[str]) -> None:
    modes = [_python_dispatch._get_current_dispatch_mode_stack(),
             torch.overrides._get_current_function_mode_stack()]
    inference = torch.is_inference_mode_enabled()
    switches = {"autocast": torch.is_autocast_cpu_enabled(), "inference_mode": inference,
                "no_grad": not torch.is_grad_enabled() and not inference}
    say_section("transformations", named(layers()), named(popped),
                *(named([type(mode).__name__ for mode in stack]) for stack in modes),
                *(named([name]) for name, on in switches.items() if on),
                also=named(["no_grad"] if gradless or inference else []))


def say_dispatch(operators: list[Any], keys: str | None, is_in_mode: bool) -> None:
    names = [f"{op._schema.name}.{op._schema.overload_name}".rstrip(".") for op in operators]
    if keys is None:
        keys = ("Autocast " * torch.is_autocast_cpu_enabled()
                + "Autograd " * (not torch.is_inference_mode_enabled()) + "CPU")
    levels = [{"operator": name} for name in names[:-1]]
    last = [{"operator": name, "key": key} for name in names[-1:] for key in keys.split()]
    say_section("dispatch", levels + (last or [{"operator": name} for name in names[-1:]]))
    print("thread's keys:", torch._C._dispatch_tls_local_include_set()
          if hasattr(torch._C, "_dispatch_tls_local_include_set") else "",
          "Python PythonTLSSnapshot" * is_in_mode, flush=True)


def announce(operators: list[Any], *inputs: Tensor, shape: Any = None, keys: str | None = None,
             rows: list[Row] | None = None, trace: str = "", gradless: bool = False,
             modes: list[str] | None = None) -> None:
    """The caller's next line dies in the last of the operators, which the others have called.

    `shape` is the output's, if not that of the inputs. `gradless` says that PyTorch will turn grad
    mode off on the way. `modes` are those that PyTorch has popped while they handle a call.
    """
    say_dispatch(operators, keys, bool(modes))
    say_section("operands", *([row] for row in (operands(list(inputs), shape) if inputs else rows or [])))
    say_transformations(gradless, modes or [])
    parents = [trace[:index] for index, letter in enumerate(trace) if letter == "."]
    say_section("trace", named([trace] if trace else []), also=named(parents))
    say_next_line(1)
