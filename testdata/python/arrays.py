"""Aborts, after printing the dtype and the shape of each array."""
# mypy: ignore-errors
import ctypes
import os

import numpy


def crash(*arrays):
    matrix, damaged = arrays[0], numpy.zeros((2, 2))
    for array in arrays:
        print(f"{array.dtype.name}{list(array.shape)}", flush=True)
    ctypes.c_int.from_address(id(damaged) + object.__basicsize__ + 8).value = -5
    os.abort()


crash(numpy.zeros((3, 5), "float32"), numpy.zeros((4, 6), "int16").T[::2], numpy.array(1j),
      numpy.zeros((0, 2), bool), numpy.zeros(7, numpy.ulonglong), numpy.zeros(1, object),
      numpy.ma.zeros((1,) * 9, "float16"))
