"""For gdb: which variables it can read in each frame of the crashed thread, up to main."""
import json
import os

import gdb

frames = []
frame = gdb.newest_frame()
while frame:
    readable = {}
    block = frame.block()
    while block:
        for symbol in block:
            if symbol.is_argument or symbol.is_variable or symbol.is_constant:
                readable[symbol.name] = "optimized out" not in str(symbol.value(frame))
        block = None if block.function else block.superblock
    frames.append(readable)
    frame = frame.older()
with open(os.environ["GDB_OUTPUT"], "w") as output:
    json.dump(frames, output)
