"""scenes.py LIBRARY SCENE: crashes in native.c, after printing what Python sees of its stacks."""
from __future__ import annotations

import asyncio
import ctypes
import faulthandler
import functools
import json
import os
import sys
import threading
import time
from types import FrameType
from typing import Any, Callable, Iterator

without_gil = ctypes.CDLL(sys.argv[1])
with_gil = ctypes.PyDLL(sys.argv[1])
threads: list[threading.Thread] = []


def describe(frame: FrameType | None) -> Iterator[dict[str, Any]]:
    while frame:
        code: Any = frame.f_code
        place = {"function": getattr(code, "co_qualname", code.co_name),
                 "file": code.co_filename, "line": frame.f_lineno}
        if hasattr(code, "co_positions") and frame.f_back is not None:
            place["column"] = list(code.co_positions())[frame.f_lasti // 2][2] + 1
        yield place
        frame = frame.f_back


def tell(**facts: Any) -> int:
    """Call this on the line that crashes, once the other threads stand still."""
    frames = sys._current_frames()
    stacks = {t.native_id: list(describe(frames[t.ident or 0])) for t in threads}
    own = stacks[threading.get_native_id()] = list(describe(sys._getframe(1)))
    own[0].pop("column", None)
    print(json.dumps({"version": sys.version.split()[0], "stacks": stacks, **facts}), flush=True)
    return 0


def start(function: Callable[[], object]) -> int | None:
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    threads.append(thread)
    return thread.native_id


def park(*_: object) -> int:
    return int(without_gil.park())


def left() -> None:
    park()


def right() -> None:
    park()


def generate() -> Iterator[int]:
    yield 1
    yield park()


def delegate() -> Iterator[int]:
    yield from generate()


async def inner() -> None:
    await asyncio.sleep(0)
    park()


async def outer() -> None:
    await inner()


class Layer:
    def __init__(self, parks: bool) -> None:
        if parks:
            self.size = self.width

    @property
    def width(self) -> int:
        return park()


def construct() -> None:
    """Once this is warm, newer versions call __init__ through a frame that they never show."""
    for count in range(200):
        Layer(count == 199)


@functools.lru_cache(maxsize=None)
def größe_層() -> list[int]:
    return [
        park(
            n,
        )
        for n in range(3)
    ]


def far_apart() -> None:
    """Line tables need their long forms for big steps, either way, and for wide lines."""
    body = "    x = 1\n" * 300 + "\n" * 5000 + "    return (" + " " * 300 + "park(\n" + "\n" * 400 + "x))"
    exec(compile(f"def far():\n{body}\nfar()", "made_\U0001F40D.py", "exec"), {"park": park})


def called_back() -> None:
    without_gil.call_back(ctypes.CFUNCTYPE(None)(left))


def stacks() -> None:
    # The first few differ natively, while the interpreter specializes the calls.
    twins = [start(function) for function in [left] * 8 + [right]][-3:]
    others: list[Callable[[], object]] = [
        lambda: list(delegate()), lambda: asyncio.run(outer()), construct, größe_層, far_apart,
        lambda: sorted([1], key=park)]
    for function in others:
        start(function)
    called = start(called_back)
    without_gil.await_parked(len(threads))
    with_gil.fault(tell(twins=twins, called_back=called))


def simple() -> None:
    with_gil.fault(tell())


def other_line() -> None:
    with_gil.fault(tell())


def through_library() -> None:
    ctypes.string_at(0)


def values() -> None:
    captured = 7

    def hold(argument: int, shared: int, *rest: int, unset: object = None) -> None:
        del unset
        numbers = (0, -1, 2**30, -(2**63), 2**64 - 1, True, False, None, captured)
        reals = [0.1, -2.5, 100.0, 1e16, 1.5e-7, float("inf"), 3.141592653589793]
        nested = [(1,), [], (), [2, [3]]]
        text, latin, wide, emoji, raw = "hunter2-secret", "größe", "層", "\U0001F40D", b"raw-secret\xff"
        packed = int.from_bytes(b"pinsecrt", "little")
        printed = {name: repr(value) for name, value in sys._getframe().f_locals.items()}
        big, table, layer, kind, long = 1 << 200, {1: 2, 3: 4}, Layer(False), Layer, list(range(100))
        members, cycle = {1, 2, 3}, list[Any]()
        cycle.append(cycle)
        with_gil.fault(tell(values=printed, layer=hex(id(layer)), share=(lambda: shared)()))

    hold(41, 42, 43, 44)


def look_up() -> None:
    raise KeyError("no such layer")


def exceptions() -> None:
    def in_generator() -> Iterator[int]:
        yield park()

    def read() -> None:
        try:
            os.stat("/no/such/file")
        except OSError:
            next(in_generator())

    def encode() -> None:
        try:
            "hunter2-secret\xff".encode("ascii")
        except UnicodeError:
            park()

    reader, encoder = start(read), start(encode)
    without_gil.await_parked(2)
    try:
        look_up()
    except KeyError:
        with_gil.fault_while_raising(tell(reader=reader, encoder=encoder))


def gil() -> None:
    holder, waiter = start(without_gil.hold_gil), start(without_gil.want_gil)
    threads.clear()
    without_gil.fault_without_gil(tell(holder=holder, waiter=waiter))


def gil_given_up() -> None:
    """The sleepers had to wait for the GIL before they went to sleep."""
    def sleep(call: Callable[[], object]) -> None:
        until = time.monotonic() + 0.1
        while time.monotonic() < until:
            pass
        ready.release()
        call()

    pipe, ready = os.pipe()[0], threading.Semaphore(0)
    for call in (lambda: time.sleep(100), lambda: os.read(pipe, 1), threading.Event().wait):
        start(functools.partial(sleep, call))
    for _ in threads:
        ready.acquire()
    time.sleep(0.5)
    with_gil.fault(tell())


def deadlock() -> None:
    start(lambda: without_gil.lock_both(0))
    start(lambda: without_gil.lock_both(1))
    without_gil.await_parked(2)
    os.system(f"kill -ABRT {os.getpid()}")


def gil_free() -> None:
    without_gil.fault(tell())


def descend(depth: int) -> None:
    if depth:
        descend(depth - 1)
    with_gil.fault(tell())


def recursion() -> None:
    sys.setrecursionlimit(5000)
    descend(3000)


def through_native_code(depth: int = 40) -> None:
    if depth:
        without_gil.call_back(ctypes.CFUNCTYPE(None)(lambda: through_native_code(depth - 1)))
    with_gil.fault(tell())


def overflow(_: int = 0) -> object:
    sys.setrecursionlimit(10**7)
    return list(map(overflow, [0]))


def in_interpreter() -> None:
    os.kill(os.getpid() + tell(), 6)


def with_faulthandler() -> None:
    faulthandler.enable(open(os.devnull, "w"))
    simple()


def forked() -> None:
    def fork() -> None:
        threads.clear()
        if os.fork() == 0:
            simple()
        os.wait()

    thread = threading.Thread(target=fork)
    thread.start()
    thread.join()


def subinterpreter() -> None:
    with_gil.fault_in_subinterpreter(b"import os\ndef nested():\n  os.abort()\nnested()", tell())


def at_exit() -> None:
    with_gil.fault_at_exit()


def damage() -> None:
    with_gil.overwrite_and_fault(ctypes.c_void_p(id(damaged.__code__)), 64 + tell())


def damaged() -> None:
    damage()


globals()[sys.argv[2]]()
