"""check_values.py COREINSPECT MODE: compares `print` on ./core with the lines in ./printed.

MODE "exact": every value must be the printed one. MODE "optimized": a value may be absent but never
wrong, and at least as many must be right as with gdb.
"""
import collections
import json
import os
import re
import subprocess
import sys

tool, mode = sys.argv[1:]


def coreinspect(*arguments):
    done = subprocess.run([tool, *arguments, *os.environ.get("COREINSPECT_ARGUMENTS", "").split(), "core", "--format", "json"], capture_output=True, text=True)
    assert done.returncode in (0, 1, 3) and done.stdout, done.stderr
    return json.loads(done.stdout)


def locate(function, threads):
    """The innermost frame of a function; one that has returned stands for the crash's frame."""
    for thread in threads:
        for frame in thread["frames"]:
            if (frame["function"] or "").split("::")[-1] == function:
                return thread["tid"], frame["index"]
    return None


def gdb_values(function, expressions):
    commands = [f"frame function {function}"]
    for expression in expressions:
        commands += ["echo \\n@", f"output {expression}"]
    arguments = [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(["gdb", "-q", "-nx", "-batch", *arguments, "app", "core"], capture_output=True, text=True)
    return [re.sub(r"^\(.*\) ", "", part.strip()) for part in done.stdout.split("\n@")[1:]]


expected = collections.defaultdict(list)
for line in open("printed"):
    function, expression, value = line.rstrip("\n").split("\t")
    expected[function].append((expression, value))

threads = coreinspect("--no-fold")["threads"]
total = right = wrong = right_in_gdb = 0
for function, cases in expected.items():
    place = locate(function, threads)
    expressions = [expression for expression, _ in cases]
    total += len(cases)
    if mode == "optimized":
        right_in_gdb += sum(got == value for got, (_, value) in zip(gdb_values(function, expressions), cases))
        if not place:
            continue
    where = ["--thread", str(place[0]), "--frame", str(place[1])] if place else []
    results = coreinspect("print", *where, *(f"--expression={text}" for text in expressions))["values"]
    for (expression, value), result in zip(cases, results, strict=True):
        got = result.get("value", "<%s>" % result.get("absent", "").replace("-", " "))
        right += got == value
        if got != value and (mode == "exact" or result.get("absent") not in ("optimized-out", "not-saved")):
            wrong += 1
        if got != value:
            print(f"{function}: {expression} is {got}, not {value}", result.get("error", ""))

print(f"{right} of {total} right, {wrong} wrong" + (f"; gdb {right_in_gdb} right" if mode == "optimized" else ""))
sys.exit(wrong > 0 or right < max(right_in_gdb, 1))
