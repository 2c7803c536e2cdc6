"""drgn_stacks.py CORE [locals]: every thread's stack as drgn prints it, perhaps with its variables."""
import sys

import drgn

program = drgn.Program()
program.set_core_dump(sys.argv[1])
try:
    program.load_default_debug_info()
except drgn.MissingDebugInfoError:
    pass
for thread in program.threads():
    trace = thread.stack_trace()
    if len(trace) == 1024:
        sys.exit("drgn cut the stack at 1,024 frames")
    print(thread.tid, trace, sep="\n")
    for frame in trace if sys.argv[2:] else ():
        for name in frame.locals():
            try:
                print(name, frame[name].format_(dereference=False))
            except Exception as error:
                print(name, error)
