"""The source that the locations in mindspore.cc point into, by line and byte."""

from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., float])


def jit(function: Function) -> Function:
    return function


def relu(x: float) -> float:
	return max(x, 0.0)


@jit
@jit
def construct(x: float) -> float:
    y = relu(x + 1) * 2
    z = len("größe →") + relu(y)
    if z > y:
        z = min(z * 3,
                y - 1)
    return z
