"""Runs inside gdb, and writes each thread's frames to stacks.json. The current thread is first."""

import json
import os

import gdb


def stack(thread):
    thread.switch()
    frames, frame = [], gdb.newest_frame()
    while frame and len(frames) < 300:
        place = frame.find_sal()
        frames.append({
            "pc": frame.pc(),
            "function": frame.name() or "",
            "module": os.path.basename(gdb.solib_name(frame.pc()) or gdb.objfiles()[0].filename),
            "file": os.path.basename(place.symtab.filename) if place.symtab else "",
            "line": place.line,
            "signal": frame.type() == gdb.SIGTRAMP_FRAME,
        })
        try:
            frame = frame.older()
        except gdb.error:
            break
    return frames


current = gdb.selected_thread()
threads = sorted(gdb.selected_inferior().threads(), key=lambda thread: thread != current)
stacks = [stack(thread) for thread in threads]
with open("stacks.json", "w", encoding="utf-8") as file:
    json.dump(stacks, file)
