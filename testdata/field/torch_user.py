# mypy: disable-error-code="import, misc"
"""Ways to crash PyTorch. The first argument names one, and the others are passed to it."""

import ctypes
import re
import sys
from pathlib import Path
from typing import Any

import torch
from selfreport import Row, forbid
from torch.utils._python_dispatch import TorchDispatchMode
from torch_truth import Tensor, announce, mapped, operand, revoke, revoked

aten = torch.ops.aten
MUL = [aten.mul.Tensor]


class Logged(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return op(*args, **(kwargs or {}))


class Counted(Logged):
    pass


class Audited(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return op(*args, **(kwargs or {}))


class Block(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1, self.fc2 = torch.nn.Linear(6, 7), torch.nn.Linear(7, 6)
        self.doomed = ""

    def forward(self, x: Tensor) -> Tensor:
        x = self.fc1(x)
        if self.doomed:
            operators, weight = [aten.linear.default, aten.addmm.default], self.fc2.weight.t()
            announce(operators, self.fc2.bias, x, weight, shape=(len(x), 6), trace=self.doomed)
        return self.fc2(x)


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = torch.nn.Sequential(Block(), Block(), Block())

    def forward(self, x: Tensor) -> Tensor:
        return self.encoder(x)


def freed() -> None:
    a, b = torch.ones(3, 5), torch.ones(3, 5)
    getattr(a, "untyped_storage", a.storage)().resize_(0)
    announce([aten.add.Tensor], a, b)
    a + b


def worker() -> None:
    def step(x: Tensor, w: Tensor) -> None:
        announce(MUL, x, w)
        x * w

    # Only the last thread's share is gone.
    torch.set_num_threads(4)
    step(revoke(mapped(256, 1024), skip=4096 * 248), torch.ones(1024))


def vmap() -> None:
    def loss(x: Tensor) -> Tensor:
        announce(MUL, x, w)
        return (x * w).sum()

    w = revoked(64)
    torch.func.vmap(torch.func.grad(loss))(torch.ones(5, 64))


def jvp() -> None:
    def push(x: Tensor) -> Tensor:
        announce(MUL, x, w)
        return x * w

    w = revoked(64)
    torch.func.jvp(push, (torch.ones(2, 64),), (torch.ones(2, 64),))


def functionalize() -> None:
    def pure(x: Tensor) -> Tensor:
        announce(MUL, x, w)
        return x * w

    w = revoked(64)
    torch.func.functionalize(pure)(torch.ones(2, 64))


def modes() -> None:
    a, b = revoked(3, 50), torch.ones(50)
    with Logged(), Counted():
        announce(MUL, a, b)
        torch.mul(a, b)


def function_mode() -> None:
    a, b = torch.ones(50), revoked(3, 50)
    with Audited():
        announce(MUL, a, b)
        torch.mul(a, b)


def autocast() -> None:
    a, b = torch.ones(3, 5, dtype=torch.bfloat16), revoked(5, 7, dtype=torch.bfloat16)
    with torch.autocast("cpu"):
        announce([aten.mm.default], a, b, shape=(3, 7))
        torch.mm(a, b)


def autocast_copy() -> None:
    a, b = torch.ones(3, 5), revoked(5, 7)
    with torch.autocast("cpu"):
        # The target of a copy is both an input and the output, so no roles are given.
        rows = [operand(torch.get_autocast_cpu_dtype(), b.shape), operand(b.dtype, b.shape, True)]
        announce([aten.mm.default, aten.copy_.default], rows=rows, keys="")
        torch.mm(a, b)


def no_grad() -> None:
    a, b = torch.ones(3, 5, requires_grad=True), revoked(5)
    with torch.no_grad():
        announce(MUL, a, b)
        a * b


def inference() -> None:
    a, b = torch.ones(3, 5), revoked(5)
    with torch.inference_mode():
        announce(MUL, a, b)
        a * b


def compiled() -> None:
    def formula(a: Tensor) -> Tensor:
        return (a * a).sin()

    print("compiled:", formula.__name__, flush=True)
    wave, a = torch.compile(formula), mapped(3, 50)
    wave(a)
    revoke(a)
    announce([], gradless=True)
    wave(a)


def mm() -> None:
    a, b = torch.ones(3, 5), revoked(5, 7)
    announce([aten.mm.default], a, b, shape=(3, 7))
    torch.mm(a, b)


def module() -> None:
    model = Model()
    block = model.encoder[1]
    block.fc2.weight = torch.nn.Parameter(revoked(6, 7))
    block.doomed = next(name for name, child in model.named_modules() if child is block.fc2)
    model(torch.ones(3, 6))


def backward() -> None:
    w, gradient = mapped(5), torch.ones(3, 5)
    y = torch.ones(3, 5, requires_grad=True) * w
    revoke(w)
    announce(MUL, gradient, w, trace=y.grad_fn.name(), gradless=True)
    y.backward(gradient)


def scale(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
    return x * w


def script() -> None:
    scripted, x, w = torch.jit.script(scale), torch.ones(3, 5), revoked(5)
    announce(MUL, x, w, trace=scripted.name)
    scripted(x, w)


def boxed() -> None:
    a, b = torch.ones(3, 5), revoked(5)
    announce([aten.div.Tensor], a, b)
    torch.ops.aten.div.Tensor(a, b)


def rank6() -> None:
    a, b = revoked(2, 3, 1, 4, 5, 6), torch.ones(7, 1, 1, 6)
    announce(MUL, a, b)
    a * b


def doubles() -> None:
    a, b = torch.ones(3, 5, dtype=torch.float64), revoked(5, dtype=torch.float64)
    announce(MUL, a, b)
    a * b


def integers() -> None:
    a, b = revoked(3, 5, dtype=torch.int64), torch.ones(5, dtype=torch.int64)
    announce(MUL, a, b)
    a * b


def inputs(*tensors: Tensor, bad: int) -> list[Row]:
    return [operand(tensor.dtype, tensor.shape, index == bad, role=f"input {index}")
            for index, tensor in enumerate(tensors)]


def swapped() -> None:
    """The kernel takes the two in the other order."""
    gradient, x = revoked(64), torch.ones(64)
    announce([aten.threshold_backward.default], gradient, x)
    aten.threshold_backward(gradient, x, 0)


def in_place() -> None:
    x, mask = torch.ones(8, 8), revoked(8, 8, dtype=torch.bool)
    announce([aten.masked_fill_.Scalar], rows=inputs(x, mask, bad=1), keys="Autograd")
    x.masked_fill_(mask, 0)


def interleaved() -> None:
    """The first element to be read is between two rows of the other tensor."""
    low, high = revoked(64, 1024).chunk(2, dim=1)
    forbid(low.data_ptr(), 4096, access=3)
    announce([aten.add.Tensor], rows=[operand(low.dtype, [63, 512], role="output"), *inputs(low[:-1], high[1:], bad=1)])
    low[:-1] + high[1:]


def layer_norm() -> None:
    x, weight, bias = torch.ones(4, 32), torch.ones(32), revoked(32)
    operators = [aten.layer_norm.default, aten.native_layer_norm.default]
    announce(operators, rows=inputs(x, weight, bias, bad=2))
    torch.layer_norm(x, [32], weight, bias)


def promote(name: str) -> None:
    """Both operators die in the same copy."""
    a, b = torch.ones(64), revoked(64, dtype=torch.int64)
    operators = [getattr(aten, name).Tensor, aten.copy_.default]
    announce(operators, rows=inputs(a, b, bad=1), keys="")
    getattr(torch, name)(a, b)


def meddling() -> None:
    """This mode does more than pass the call on, so its own line is to blame."""
    class Checked(TorchDispatchMode):
        def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            announce([aten.neg.default, aten.mul.Tensor], a, b, keys="CPU", modes=["Checked"])
            a * b

    a, b = torch.ones(3, 5), revoked(5)
    with Checked():
        -a


def error() -> None:
    """Under ctypes nothing catches what a failed TORCH_CHECK throws."""
    c10 = re.findall(r"/\S*/libc10\.so\S*", Path("/proc/self/maps").read_text())[0]
    fail = ctypes.CDLL(c10)._ZN3c106detail14torchCheckFailEPKcS2_jS2_
    announce([])
    fail(b"load_shard", b"shards.cpp", 41, b"shard 7 has no rows left")


def combine(name: str, rows: str) -> None:
    a, b = torch.ones(int(rows), 5), revoked(int(rows), 5)
    announce([getattr(aten, name).Tensor], a, b)
    getattr(torch, name)(a, b)


def either(bad: str) -> None:
    pair = [revoked(3, 5) if index == int(bad) else torch.ones(3, 5) for index in range(2)]
    announce([aten.maximum.default], *pair)
    torch.maximum(*pair)


def other_caller() -> None:
    a, b = torch.ones(3, 5), revoked(3, 5)
    announce(MUL, a, b)
    torch.mul(a, b)


def after_vmap() -> None:
    a, b = torch.ones(5, 64), revoked(64)
    torch.func.vmap(torch.func.grad(lambda x: (x * x).sum()))(a)
    announce(MUL, a, b)
    a * b


def after_inner_grad() -> None:
    def per_sample(x: Tensor) -> Tensor:
        torch.func.grad(lambda x: (x * x).sum())(x)
        announce(MUL, x, w)
        return x * w

    w = revoked(64)
    torch.func.vmap(per_sample)(torch.ones(5, 64))


def after_autocast() -> None:
    a, b = torch.ones(5, 5), revoked(5, 7)
    with torch.autocast("cpu"), torch.no_grad():
        torch.mm(a, a)
    announce([aten.mm.default], a, b, shape=(5, 7))
    torch.mm(a, b)


def after_modes() -> None:
    a, b = torch.ones(3, 50), revoked(50)
    with Logged():
        with Counted(), Audited():
            a * a
        announce(MUL, a, b)
        a * b


def after_training() -> None:
    a, b = torch.ones(3, 6), revoked(6)
    torch.jit.script(scale)(Model()(a), a).sum().backward()
    announce(MUL, a, b)
    a * b


globals()[sys.argv[1]](*sys.argv[2:])
