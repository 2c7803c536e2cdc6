"""Run inside gdb: writes every thread's frames as JSON to $GDB_OUTPUT."""
import json
import os

import gdb

KINDS = {gdb.INLINE_FRAME: "inlined", gdb.TAILCALL_FRAME: "tail-call", gdb.SIGTRAMP_FRAME: "signal"}


def frames():
    frame = gdb.newest_frame()
    while frame is not None:
        place = frame.find_sal()
        yield {
            "pc": hex(frame.pc()),
            "kind": KINDS.get(frame.type(), "real"),
            "function": frame.name(),
            "file": os.path.basename(place.symtab.filename) if place.symtab else None,
            "line": place.line or None,
        }
        frame = frame.older()


gdb.execute("set backtrace past-main on")
gdb.execute("set backtrace past-entry on")
stacks = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    stacks[thread.ptid[1]] = list(frames())
with open(os.environ["GDB_OUTPUT"], "w") as output:
    json.dump(stacks, output)
