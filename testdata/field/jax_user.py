# mypy: disable-error-code="import"
"""Ways to crash JAX. The argument names one."""

import ctypes
import sys
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import core, source_info_util
from selfreport import forbid, named, say_next_line, say_section

# Older releases put a JaxprTrace under grad's JVPTrace. EvalTrace is the bottom of every stack.
WORDS = {"DynamicJaxprTrace": "jit", "BatchTrace": "vmap", "LinearizeTrace": "grad",
         "JVPTrace": "grad", "JaxprTrace": "", "EvalTrace": ""}


def announce(enters: str = "") -> None:
    """The caller's next line dies. It may enter a transformation first."""
    trace, words = core.trace_ctx.trace, list[str]()
    while trace is not None:
        words.insert(0, WORDS[type(trace).__name__])
        trace = getattr(trace, "parent_trace", None)
    words = [word for word in words if word]
    say_section("transformations", named(words), also=named(enters.split()))
    stack = source_info_util.current_name_stack().stack
    say_section("trace", named([part.name for part in stack if type(part).__name__ == "Scope"]),
                also=named([part.name for part in stack] + words))
    say_next_line(1)


def transformed(function: Any) -> Any:
    return jax.jit(jax.vmap(jax.grad(function)))


def tracing() -> None:
    def attend(x: Any) -> None:
        with jax.named_scope("encoder"), jax.named_scope("attn"):
            announce()
            ctypes.string_at(8)

    transformed(attend)(jnp.ones((5, 7)))


def after_tracing() -> None:
    def decode(x: Any) -> None:
        with jax.named_scope("decoder"):
            with jax.named_scope("attn"):
                jax.vmap(jax.grad(lambda row: (row * row).sum()))(x)
            announce()
            ctypes.string_at(8)

    jax.jit(decode)(jnp.ones((5, 7)))


def kernel() -> None:
    def train_step() -> None:
        announce("jit")
        gradient(x).block_until_ready()

    gradient, x = transformed(lambda x: (jnp.sin(x) * x).sum()), jnp.ones((1024, 1024))
    gradient(x).block_until_ready()
    forbid((x.unsafe_buffer_pointer() & ~4095) + (1 << 20), 1 << 20)
    train_step()


def status() -> None:
    def spread(x: Any) -> Any:
        return (jnp.broadcast_to(x[0], (1 << 31, 1 << 31, 4)) * jnp.arange(4.0)).cumsum(0).sum()

    announce("jit")
    transformed(spread)(jnp.ones((5, 7)))


globals()[sys.argv[1]]()
