"""compare_commands.py GDB COREINSPECT CORE [SYSROOT]: runs the commands on standard input in gdb and
in the shell, each once, and fails where their values differ. The program is ./app.

A line may end in " ~ REGEX", to compare only what that finds. With "~ -", nothing is compared.
"""
import re
import subprocess
import sys

MARK = "@@@"


def plain(text: str) -> str:
    """Without what the two spell differently: history, casts, symbols and spaces."""
    text = re.sub(r"^\$\d+ = (\([^=]*\) (?=0x))?", "", text.strip(), flags=re.M)
    text = re.sub(r'0x[0-9a-f]+ (<[^>]*> )?(?=")', "", text)
    text = re.sub(r"<(_Z\d+)?(check|fall|main)[^+>]*", r"<\2", text)
    return re.sub(r"\s+", "", re.sub(r" <error: [^>]*>", "", text))


def answers(command: list[str], script: str) -> list[str]:
    done = subprocess.run(command, input=script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    return re.sub(r"(?m)^warning: .*\n", "", done.stdout).split(MARK + "\n")[1:]


gdb, coreinspect, core, *sysroot = sys.argv[1:]
cases = [line.strip().partition(" ~ ")[::2] for line in sys.stdin if line.strip()]
lines = [line for command, _ in cases for line in (f"echo {MARK}\\n", command)]
theirs = answers([gdb, "-q", "-nx", "-batch", *(f"-iex=set sysroot {root}" for root in sysroot),
                  *(f"-ex={line}" for line in lines), "app", core], "")
ours = answers([coreinspect, "shell", "app", core, *(f"--sysroot={root}" for root in sysroot)], "\n".join(lines))
wrong = len(ours) != len(cases) or len(theirs) != len(cases)
for (command, pattern), own, other in zip(cases, ours, theirs):
    if pattern == "-":
        continue
    found = [sorted(re.findall(pattern, text, re.M)) if pattern else plain(text) for text in (own, other)]
    if found[0] != found[1] or not found[0]:
        print(f"{command}\n  shell: {own.strip()[:600]}\n  gdb:   {other.strip()[:600]}")
        wrong = True
sys.exit(wrong)
