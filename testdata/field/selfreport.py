"""How a script tells the field suite what is true of it, just before it crashes."""

import ctypes
import json
import os
import sys
from typing import Any

Row = dict[str, Any]


def say_next_line(depth: int) -> None:
    """The fatal call is on the line after the one that is running `depth` calls up."""
    frame = sys._getframe(depth + 1)
    file = os.path.basename(frame.f_code.co_filename)
    print(f"call: {frame.f_code.co_name} {file}:{frame.f_lineno + 1}", flush=True)


def say_section(name: str, *chains: list[Row], also: list[Row] | None = None) -> None:
    """Each chain's rows are in order. `also` has rows that are true, but may be left out."""
    print(f"section {name}:", json.dumps({"chains": chains, "also": also or []}), flush=True)


def named(names: list[str]) -> list[Row]:
    return [{"name": name} for name in names]


def forbid(address: int, size: int, access: int = 0) -> None:
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), ctypes.c_size_t(size), access):
        sys.exit("mprotect failed")
