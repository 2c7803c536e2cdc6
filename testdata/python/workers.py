"""Calls causes/workers.cc, built as a library, from one thread or two."""

import ctypes
import sys
import threading
import time

library = ctypes.CDLL(sys.argv[1])
way = sys.argv[2].encode()


def step() -> None:
    if len(sys.argv) > 3:
        library.wait_for_bystander()
    library.ask_in_library(way, 1)


def idle() -> None:
    library.ask_in_library(way, 0)


def launch() -> None:
    library.ask_and_wait_elsewhere()


def forget() -> None:
    library.ask_in_library(b"forget", 1)
    time.sleep(600)


if sys.argv[2] in ("launch", "forget"):
    if len(sys.argv) > 3:
        threading.Thread(target=lambda: library.ask_in_library(b"future", 0)).start()
        library.wait_for_bystander()
    globals()[sys.argv[2]]()
elif len(sys.argv) > 3:
    threading.Thread(target=step).start()
    idle()
else:
    step()
