"""compare_stacks.py REPORT.json GDB.json [LAST...]: fails unless both have the same frames in every
thread, up to any function that is named as a last one.

Compared: pcs, which frames are inlined, files, lines and the last part of each function's name.
Where one address has several rows in the line table, gdb prefers a statement's row to the
instruction's own; there the line must be the one that llvm-symbolizer gives.
"""
import functools
import json
import os
import re
import subprocess
import sys


def last_name(function):
    function = function.replace("(anonymous namespace)", "")
    while True:
        shorter = re.sub(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]", "", function)
        if shorter == function:
            break
        function = shorter
    name = re.sub(r"\.\w+|\s+const\s*$", "", function.split("::")[-1]).strip()
    return name.replace("__GI_", "").strip("_")


def kind_of(frame):
    if frame["inlined"]:
        return "inlined"
    return "signal" if frame.get("signal_handler_called") else "real"


@functools.cache
def symbolizer_place(path, offset):
    output = subprocess.check_output(["llvm-symbolizer", "--output-style=JSON", "-e", path, hex(offset)])
    innermost = json.loads(output)[0]["Symbol"][0]
    return os.path.basename(innermost["FileName"]), innermost["Line"] or None


def differences(ours, theirs, paths):
    if ours["pc"] != theirs["pc"] or kind_of(ours) != theirs["kind"]:
        yield "frame"
    place = os.path.basename(ours["file"] or ""), ours["line"]
    if theirs["line"] and place != (theirs["file"], theirs["line"]):
        offset = int(ours["offset"], 16) - (ours["found_by"] not in ("context", "signal"))
        if place != symbolizer_place(paths[ours["module"]], offset):
            yield "line"
    # Without DWARF, and in the C library, a function has several names.
    if theirs["line"] and theirs["function"] and not ours["module"].startswith(("libc.", "ld-")):
        if last_name(ours["function"] or "") != last_name(theirs["function"]):
            yield "name"


def up_to_last(frames):
    ends = [i + 1 for i, frame in enumerate(frames) if frame["function"] in sys.argv[3:]]
    return frames[: min(ends, default=None)]


def main():
    report, truth = (json.load(open(path)) for path in sys.argv[1:3])
    assert sorted(str(thread["tid"]) for thread in report["threads"]) == sorted(truth)
    paths = {module["name"]: module["path"] for module in report["modules"]}
    compared = wrong = 0
    for thread in report["threads"]:
        ours, theirs = up_to_last(thread["frames"]), up_to_last(truth[str(thread["tid"])])
        # gdb gives a tail call one frame, without its inlined calls, and proves fewer of them.
        our_tail_calls = iter(frame["pc"] for frame in ours if frame["found_by"] == "tail-call")
        for frame in theirs:
            if frame["kind"] == "tail-call" and frame["pc"] not in our_tail_calls:
                print(f"thread {thread['tid']}: gdb's tail call {frame} is missing")
                wrong += 1
        ours = [frame for frame in ours if frame["found_by"] != "tail-call"]
        theirs = [frame for frame in theirs if frame["kind"] != "tail-call"]
        if len(ours) != len(theirs):
            print(f"thread {thread['tid']}: {len(ours)} frames, gdb has {len(theirs)}")
            wrong += 1
        for our_frame, their_frame in zip(ours, theirs):
            compared += 1
            found = list(differences(our_frame, their_frame, paths))
            if found:
                wrong += 1
                shown = {key: our_frame[key] for key in ("pc", "function", "file", "line", "inlined")}
                print(f"thread {thread['tid']} #{our_frame['index']} {found}: {shown} / gdb {their_frame}")
                if "frame" in found:
                    break
    print(f"{compared} frames compared, {wrong} differences")
    sys.exit(wrong or not compared)


main()
