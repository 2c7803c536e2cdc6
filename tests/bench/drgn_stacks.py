"""drgn_stacks.py CORE: every thread's stack, as drgn prints it."""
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
