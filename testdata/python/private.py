"""Aborts with a secret in every place where an object can keep one."""
# mypy: ignore-errors
import collections
import os
import random
import threading

SECRET = "hunter2"
Login = collections.namedtuple("Login", "user retries")


class Account:
    def __init__(self):
        self.owner, self.retries = SECRET, 3


class Slotted:
    __slots__ = ("word", "unset")


class Busy:
    def __init__(self):
        self._a = self._b = self._c = self._d = self._e = self._f = self._g = self._h = 0
        self._i = self._j = self._k = self._l = self._m = self._n = self._o = self._p = 0
        self.width = 64


class Text(str):
    pass


def crash():
    account, slotted, local, key = Account(), Slotted(), threading.local(), Account()
    setattr(account, SECRET, 1)
    setattr(account, "hunter2literal", 2)
    slotted.word = local.word = SECRET
    local.depth = 4
    rng = random.Random(1)
    key.a, key.b, key.c, key.d = pieces = [rng.getrandbits(32) for _ in range(4)]
    print(*pieces, flush=True)
    busy = Busy()
    numbered = dict(enumerate(pieces))
    table = {SECRET: {SECRET.encode(): [Account()]}, 5: 6}
    others = [{SECRET}, collections.deque([SECRET]), Text(SECRET), Login(SECRET, 2),
              collections.OrderedDict({SECRET: 1}), bytearray(SECRET.encode()), frozenset([1]), set()]
    os.abort()


crash()
