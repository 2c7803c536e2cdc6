"""Holds the 16 bytes of its input in many forms, and crashes while it handles an exception."""
import ctypes
import struct
import sys


def encrypt(key: bytes) -> None:
    codes = list(key)
    rows = [list(key[at : at + 4]) for at in range(0, 16, 4)]
    shorts = struct.unpack("<8H", key)
    a, b, c, d = struct.unpack("<4I", key)
    words = struct.unpack("<2q", key)
    reals = struct.unpack("<2d", key)
    whole = int.from_bytes(key, "little")
    letters = list(b"SwordfishTrustNoOne")
    shape, indexes = (64, 3, 224, 224), list(range(16))
    try:
        int("SwordfishTrustNoOne")
    except ValueError:
        ctypes.string_at(0)


encrypt(sys.stdin.buffer.read())
