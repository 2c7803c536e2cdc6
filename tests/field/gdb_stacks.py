"""Runs inside gdb, and writes each thread's frames to stacks.json. The current thread is first."""

import json
import os
import re

import gdb


def stack(thread):
    thread.switch()
    frames, frame = [], gdb.newest_frame()
    while frame and len(frames) < 300:
        place = frame.find_sal()
        frames.append({
            "pc": frame.pc(),
            "function": frame.name() or "",
            "module": os.path.basename(gdb.solib_name(frame.pc()) or program),
            "file": os.path.basename(place.symtab.filename) if place.symtab else "",
            "line": place.line,
            "signal": frame.type() == gdb.SIGTRAMP_FRAME,
        })
        try:
            frame = frame.older()
        except gdb.error:
            break
    return frames


def find_program():
    entry = int(re.search(r"AT_ENTRY.* (0x\w+)", gdb.execute("info auxv", to_string=True))[1], 16)
    mappings = gdb.execute("info proc mappings", to_string=True)
    return next(path for start, end, path in re.findall(r"(0x\w+) +(0x\w+) .*? (/.*)", mappings)
                if int(start, 16) <= entry < int(end, 16))


program = find_program()
gdb.execute(f'file "{program}"')
gdb.execute("core-file core")
current = gdb.selected_thread()
threads = sorted(gdb.selected_inferior().threads(), key=lambda thread: thread != current)
stacks = [stack(thread) for thread in threads]
with open("stacks.json", "w", encoding="utf-8") as file:
    json.dump(stacks, file)
