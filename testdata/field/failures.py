"""Ways to end or stall Python. The argument names one."""

import ctypes
import mmap
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor


def read_null() -> None:
    ctypes.string_at(0)


def read_shrunk_file() -> None:
    with tempfile.TemporaryFile() as file:
        file.truncate(8192)
        view = mmap.mmap(file.fileno(), 0)
        file.truncate(0)
        print(view[5000])


def call_without_gil() -> None:
    ctypes.CDLL(None).PyThreadState_Get()


def sleep_with_gil() -> None:
    def work() -> None:
        while True:
            pass

    for _ in range(2):
        threading.Thread(target=work).start()
    ctypes.PyDLL(None).system(b"echo ready in sleep_with_gil; exec sleep 600")


def idle_pool() -> None:
    pool = ThreadPoolExecutor(4)
    print("ready", list(pool.map(abs, range(100))), flush=True)
    threading.Event().wait()


globals()[sys.argv[1]]()
