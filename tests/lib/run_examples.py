"""run_examples.py PAGE: runs a page's `console` blocks in one shell, and compares what they print.

A command must succeed, unless `echo $?` follows it. "..." stands for any text in a line or, alone,
for any lines. A block that follows "Save this as NAME:" is written to that file.
"""
import pathlib
import re
import subprocess
import sys

END = "\x1e"
VARYING = [
    (r"0x[0-9a-f]{3,}", "ADDRESS"),
    (r"\b[0-9a-f]{40}\b", "BUILD-ID"),
    (r"\b([Tt]hread|pid) \d+", r"\1 ID"),
    # On a busy machine thread ids have gaps, and their heading takes a second line.
    (r"(threads: .*)\n {4}(?=\S)", r"\1 "),
    (r"threads: [\d, -]*\d( and \d+ more)?", "threads: IDS"),
    (r"[ \t]+", " "),
]


def normalized(text):
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    return [line.strip() for line in text.splitlines()]


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in normalized(shown)
    )
    return re.fullmatch(pattern, "".join(line + "\n" for line in normalized(printed)))


examples = []
page = pathlib.Path(sys.argv[1]).read_text(encoding="utf-8")
for name, language, text in re.findall(r"(?ms)(?:Save this as `?(\S+?)`?:\s+)?^```(\w*)\n(.*?)^```$", page):
    if name:
        pathlib.Path(name).write_text(text, encoding="utf-8")
    elif language == "console":
        if not text.startswith("$ "):
            sys.exit(f"a console block does not begin with a command:\n{text}")
        examples += [part.split("\n", 1) for part in re.split(r"(?m)^\$ ", text)[1:]]
if not examples:
    sys.exit("the page has no example")

script = "".join(f"{command}\nended=$?; printf '{END}%d{END}' $ended; (exit $ended)\n" for command, _ in examples)
results = subprocess.run(
    ["bash", "-c", script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
).stdout.split(END)
following = [command for command, _ in examples[1:]] + [""]
for number, (command, shown) in enumerate(examples):
    printed, status = results[2 * number : 2 * number + 2]
    if (status != "0" and following[number] != "echo $?") or not matches(shown, printed):
        sys.exit(f"$ {command}\nended with status {status}, and printed:\n{printed}\nThe page shows:\n{shown}")
print(f"{len(examples)} commands")
