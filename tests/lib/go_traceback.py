"""go_traceback.py REPORT TRACEBACK: compares a report with the stacks that Go, or Delve, printed.

Each goroutine must be in the report with the same calls: on a thread, or as one of a group. The
runtime's own functions are left out, since they go on after they have printed.
"""
import collections
import json
import re
import sys

report = json.load(open(sys.argv[1]))
text = open(sys.argv[2], errors="replace").read()


def is_compared(function, file):
    # Go hides wrappers, and calls some of the runtime's functions by another package's name.
    return file and file.endswith(".go") and not re.search(r"(^|/)(runtime|sync|time)/|^<|_cgo_", file) \
        and not re.search(r"gowrap|deferwrap|^main\.park\.func", function)


def calls(frames):
    return tuple((re.sub(r"\[.*\]", "", f), file.split("/")[-1], int(line)) for f, file, line in frames if is_compared(f, file))


printed = {}
for number, state, body in re.findall(r"^goroutine (\d+)[^[\n]*\[([^],]*).*\]:\n((?:.+\n)+)", text, re.M):
    frames = re.findall(r"^(?!created by)(\S+)\(.*\)\n\t(\S+):(\d+)", body, re.M)
    creator = re.search(r"^created by (\S+).*\n\t\S+:(\d+)", body, re.M)
    if calls(frames):
        printed.setdefault(int(number), (calls(frames), state, creator and (creator[1], int(creator[2]))))
for number, body in re.findall(r"^[ *] Goroutine (\d+) - .*\n((?:[\t ]+(?:\d+ +0x|at ).*\n)+)", text, re.M):
    frames = re.findall(r"0x\w+ in (\S+)\n\s+at (\S+):(\d+)", body)
    if calls(frames):
        printed[int(number)] = (calls(frames), None, None)
assert printed, "no stack was printed"

running = {s["tid"]: int(s["rows"][0]["fields"]["id"]) for s in report["sections"] if s["name"] == "goroutine"}
found = collections.Counter()
for thread in report["threads"]:
    number = thread["tid"] if "kind" in thread else running.get(thread["tid"])
    own = calls((f["function"], f["file"], f["line"]) for f in thread["frames"] if f.get("language") == "go")
    if not own:
        continue
    assert thread["end"] == "outermost", thread["end"]
    theirs, state, creator = printed[number]
    # Delve lists only the innermost calls of a goroutine.
    if not state and own[:len(theirs)] == theirs and len(thread["frames"]) > 10:
        printed[number] = (theirs := own, state, creator)
    assert own == theirs, (number, own, theirs)
    if "kind" in thread and state:
        assert thread["state"].split(" on 0x")[0] == state, (number, thread["state"], state)
        started = thread.get("started_by")
        assert (started and (started["function"], started["line"])) == creator, (number, started, creator)
    found[own] += thread.get("count", 1)
assert found == collections.Counter(entry[0] for entry in printed.values()), found
print(f"{len(printed)} goroutines agree")
