"""check_python.py [values]: compares ./report.json with what scenes.py left in ./printed."""
import json
import sys

report = json.load(open("report.json"))
printed = json.load(open("printed"))
threads = {str(thread["tid"]): thread for thread in report["threads"]}


def equal(got, expected):
    if got != expected:
        sys.exit(f"got:      {got}\nexpected: {expected}")


def python_frames(thread):
    return [frame for frame in thread["woven"] if frame.get("language") == "python"]


def check_stack(tid, expected):
    (section,) = [s for s in report["sections"] if s["name"] == "stack" and str(s["tid"]) == tid]
    equal([row["fields"] for row in section["rows"]],
          [{key: str(frame[key]) for key in ("function", "file", "line")} for frame in expected])
    woven = python_frames(threads[tid])
    equal(len(woven), len(expected))
    equal([{key: got[key] for key in frame} for got, frame in zip(woven, expected)], expected)
    native = {frame["index"]: frame["function"] for frame in threads[tid]["frames"]}
    for frame in woven:
        # Without a full symbol table, the cold part of the loop has no name.
        name = native.get(frame["run_by"]) or "_PyEval_EvalFrameDefault"
        equal(name.split(".")[0], "_PyEval_EvalFrameDefault")


if sys.argv[1:] == ["values"]:
    got = {local["name"]: local["value"] for local in python_frames(report["threads"][0])[0]["locals"]}
    equal({name: got.get(name) for name in printed["values"]}, printed["values"])
else:
    equal(report["sections"][0]["rows"][0]["fields"]["version"], printed["version"])
    for item in printed["stacks"].items():
        check_stack(*item)
