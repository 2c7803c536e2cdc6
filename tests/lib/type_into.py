"""type_into.py PROMPT KEYS... -- COMMAND...: runs a command on a terminal, and types at each prompt."""
import os
import pty
import sys

split = sys.argv.index("--")
prompt, *inputs = (text.encode() for text in sys.argv[1:split])
pid, terminal = pty.fork()
if pid == 0:
    os.execvpe(sys.argv[split + 1], sys.argv[split + 1 :], {**os.environ, "TERM": "vt100", "NO_COLOR": "1"})

seen = b""
try:
    while chunk := os.read(terminal, 4096):
        sys.stdout.buffer.write(chunk)
        seen += chunk
        if inputs and b"\n" in seen and seen.endswith(prompt):
            os.write(terminal, inputs.pop(0))
            seen = b""
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
