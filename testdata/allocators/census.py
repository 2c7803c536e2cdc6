"""Fills the heap, prints what Python itself counts there, and aborts."""

import ctypes
import gc
import os
import sys


class Order:
    def __init__(self, number: int) -> None:
        self.number = number


class Point:
    __slots__ = ("x", "y")


class Price(float):
    __slots__ = ()


class Page:
    """Too large for the pools."""

    __slots__ = tuple(f"line{number}" for number in range(100))


class Lost:
    pass


class Cyclic:
    itself: "Cyclic"


def lose_reference() -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(Lost()))


def start_interpreter() -> object:
    """From 3.12 on it has pools of its own."""
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    interpreters = __import__(name)
    other = interpreters.create()
    interpreters.run_string(other, "class Guest: pass\nguests = [Guest() for _ in range(7000)]")
    return other


gc.disable()
interpreter = start_interpreter() if "interpreter" in sys.argv else None
for _ in range(300):
    garbage = Cyclic()
    garbage.itself = garbage
for _ in range(300):
    lose_reference()
# Arenas come and go, which leaves gaps in their table.
spare = [bytes(400) for _ in range(90000)]
more = [str(number) for number in range(1500000 if "more" in sys.argv else 0)]
orders = [Order(number) for number in range(60000)]
del spare, orders[::3]
points = [Point() for _ in range(5000)]
prices = [Price(number) for number in range(3000)]
pages = [Page() for _ in range(200)]
# The items of these start like an object: a word, and then a class.
decoys = [[None, Price] for _ in range(500)]

for kind in Order, Point, Page, Cyclic, Lost:
    print(kind.__name__, sum(type(each) is kind for each in gc.get_objects()))
print("Price", len(prices))
print("blocks", sys.getallocatedblocks(), flush=True)
os.abort()
