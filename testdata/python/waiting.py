"""waiting.py SCENE [LIBRARY]: prints what it knows once its threads stand still, and gets SIGUSR1."""
# mypy: ignore-errors
import asyncio
import collections
import ctypes
import hashlib
import json
import os
import sys
import threading
import time

a, b = threading.RLock(), threading.RLock()
both_hold_one = threading.Barrier(2)


def start(function, *arguments, name=None):
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=True)
    thread.start()
    return thread.native_id


def stop(**facts):
    time.sleep(0.5)
    print(json.dumps(facts), flush=True)
    os.system(f"(sleep 0.3; kill -USR1 {os.getpid()}) &")
    for _ in range(60):
        time.sleep(1)


def take_both(first, second, timeout=-1):
    with first:
        both_hold_one.wait()
        second.acquire(timeout=timeout)


def deadlock():
    stop(left=start(take_both, a, b, name="left"), right=start(take_both, b, a, name="right"),
         a=hex(id(a)), b=hex(id(b)))


def timed():
    stop(left=start(take_both, a, b), right=start(take_both, b, a, 600))


def plain_locks():
    """Any thread may release a Lock, so this is no proof of a deadlock."""
    c, d = threading.Lock(), threading.Lock()

    def bystander(first, second):
        with a if first is c else b:
            take_both(first, second)

    stop(left=start(bystander, c, d), right=start(bystander, d, c))


def busy():
    with a:
        stop(left=start(a.acquire), holder=threading.get_native_id())


def spin():
    while True:
        pass


def spinners():
    stop(spinners=[start(spin), start(spin)])


def derive_key():
    hashlib.pbkdf2_hmac("sha256", b"word", b"salt", 2**31 - 1)


# Both work, and neither waits for the GIL.
def spinner_and_hasher():
    stop(hasher=start(derive_key), spinner=start(spin))


def hashers():
    stop(hashers=[start(derive_key), start(derive_key)])


def handling():
    def wait_in_handler():
        try:
            raise KeyError
        except KeyError:
            time.sleep(60)

    stop(left=start(wait_in_handler))


def abandoned():
    release = threading.Event()
    waiter = start(lambda: release.wait() and a.acquire())
    holder = threading.Thread(target=a.acquire)
    holder.start()
    holder.join()
    release.set()
    stop(left=waiter)


def gil_and_mutex():
    without_gil, with_gil = ctypes.CDLL(sys.argv[2]), ctypes.PyDLL(sys.argv[2])
    left = start(without_gil.want_gil_with_mutex)
    print(json.dumps({"left": left, "right": threading.get_native_id()}), flush=True)
    with_gil.want_mutex_with_gil()


def names():
    pool = [start(time.sleep, 60, name=f"pool-{i}") for i in range(20)]
    stop(pool=pool, odd=start(threading.Event().wait, name="db://app:hunter2@db \033[2J"))


async def fetch(event):
    await event.wait()


async def stream():
    await asyncio.sleep(600)
    yield 1


async def serve(event):
    for _ in (i for i in range(3)):
        await fetch(event)


async def consume():
    async for _ in stream():
        pass


def chain_of(task):
    places, awaited = [], task.get_coro()
    while getattr(awaited, "cr_frame", None):
        code = awaited.cr_code
        name = os.path.relpath(code.co_filename, os.path.dirname(asyncio.__path__[0]))
        places.append(f"{getattr(code, 'co_qualname', code.co_name)} "
                      f"({name if name.startswith('asyncio') else 'waiting.py'}:{awaited.cr_frame.f_lineno})")
        awaited = awaited.cr_await
    return " > ".join(places)


def tasks():
    async def main():
        event = asyncio.Event()
        waiting = [asyncio.ensure_future(serve(event)) for _ in range(10000)]
        waiting += [asyncio.ensure_future(asyncio.sleep(600)) for _ in range(3)]
        waiting += [asyncio.tasks._PyTask(fetch(event)) for _ in range(2)]
        others = [asyncio.ensure_future(consume()), asyncio.ensure_future(asyncio.sleep(0))]
        await asyncio.sleep(0.1)
        others.append(asyncio.ensure_future(fetch(event)))
        counts = collections.Counter(map(chain_of, waiting))
        stop(rows=[f"{count:,} tasks in {chain}" for chain, count in counts.most_common()])

    asyncio.run(main())


globals()[sys.argv[1]]()
