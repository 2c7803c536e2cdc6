"""Judges line one of a report against the truth, and the signatures against the bugs."""

import json
import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import sections
from truth import Case, Truth

USEFUL, UNHELPFUL, FALSE = "right and useful", "true but unhelpful", "false"


class Line:
    def __init__(self, report):
        crash = report["crash"]
        blame = crash.get("blame") or {}
        self.kind, self.summary, self.message = crash["kind"], crash["summary"], crash["message"] or ""
        self.text = f"{self.summary} {self.message}"
        self.function, self.line = blame.get("function") or "", blame.get("line")
        self.file = os.path.basename(blame.get("file") or "")
        self.pc = next((int(frame["pc"], 16) for thread in report["threads"]
                        for frame in thread["frames"]
                        if (thread["tid"], frame["index"]) == (blame.get("tid"), blame.get("frame"))), 0)
        self.signature = report["signature"]["id"]
        self.signature_text = json.dumps(report["signature"])


@dataclass
class Result:
    case: Case
    line: Line
    wanted: str
    verdict: str
    reason: str = ""
    text: str = ""  # The text report, if the case promises something of it.


def words(text):
    return re.findall(r"\w+", text.lower())


def falsehood(case, truth, line):
    if line.kind not in f"{case.kinds} {case.vague} unknown".split():
        return f"the kind is not {line.kind}"
    # A message may be cut, or put together from its parts with a few words between them.
    message, said = words(line.message), set(words(truth.log))
    unsaid = [word for word in message if word not in said]
    if len(unsaid) > len(message) / 4:
        return f"the program never said: {' '.join(unsaid)}"
    if case.stale and truth.find(case.stale)[1] in line.text:
        return "the program survived that message"
    if case.place:
        path, number = truth.find(case.place).groups()
        file, number = os.path.basename(path), int(number)
        for quoted in re.findall(rf"{re.escape(file)}:(\d+)", line.message):
            if not re.search(rf"{re.escape(file)}\D{{1,8}}{quoted}\b", truth.log):
                return f"the log has {file}:{number}, not line {quoted}"
        # A statement may span lines, so gdb's line for it counts too.
        lines = {frame["line"] for frame in truth.frames if frame["function"] == line.function
                 and frame["file"] == file and abs(frame["line"] - number) <= 5}
        if lines and line.line and (line.file != file or line.line not in lines | {number}):
            return f"the log has {file}:{number}"
    return ""


def inspect(coreinspect, folder, *options):
    done = subprocess.run([coreinspect, *options, folder / "core"],
                          capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(f"coreinspect ended with {done.returncode}: {done.stderr[-2000:]}")
    return done.stdout


def judge(case, folder, coreinspect):
    truth = Truth(folder, case.build.symbols)
    for pattern in filter(None, [case.logged, case.place, case.stale]):
        truth.find(pattern)
    wanted, is_useful = case.useful.expect(truth)
    report = json.loads(inspect(coreinspect, folder, "--format=json", "--no-fold"))
    line = Line(report)
    wanted = f"{case.kinds.replace(' ', '|')}, {wanted}"
    text = inspect(coreinspect, folder) if case.most_lines or case.in_readme else ""
    wrong, missing = sections.compare(case.profile, truth, report) if case.profile else ([], [])
    if case.heap:
        heap = json.loads(inspect(coreinspect, folder, "heap", "--leaks", "--format=json"))
        wrong += case.heap(truth, heap)
    if reason := falsehood(case, truth, line) or "; ".join(wrong):
        return Result(case, line, wanted, FALSE, reason, text)
    useful = line.kind in case.kinds.split() and is_useful(line) and not missing
    return Result(case, line, wanted, USEFUL if useful else UNHELPFUL, "; ".join(missing), text)


def clashes(results, key, value):
    """The groups of results that agree in their key and differ in their value."""
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return [group for group in groups.values() if len(set(map(value, group))) > 1]


def signature(result):
    return result.line.signature


def merges(results):
    # An idle process has no bug to tell from another.
    return clashes([result for result in results if result.case.kinds != "snapshot"], signature,
                   lambda result: result.case.bug)


def splits(results):
    return clashes(results, lambda result: (
        result.case.bug, result.case.build.symbols or result.case.build.name), signature)


def gist(line):
    """What stays the same in another run or release."""
    return re.sub(r"\(.*|\b[0-9a-fx]*[0-9][0-9a-f]*\b|\s", "", line)


def readme_lines_missing(text):
    example = (Path(__file__).parents[2] / "README.md").read_text().split("```text\n")[1].split("```")[0]
    return [line for line in example.splitlines() if line != "..."
            and not any(gist(printed).startswith(gist(line)) for printed in text.splitlines())]


def broken_promises(results):
    """What fails the suite in a single case, whatever its verdict."""
    strict = [result for result in results if result.case.one_signature]
    return [f"too long: {result.case.name}: {count} lines, not {result.case.most_lines}"
            for result in results if 0 < result.case.most_lines < (count := result.text.count("\n"))] + [
        f"the README's example is out of date: {line}" for result in results
        if result.case.in_readme == result.case.build.name for line in readme_lines_missing(result.text)] + [
        f"must have one signature: {' '.join(result.case.name for result in group)}"
        for group in clashes(strict, lambda result: (result.case.bug, result.case.build), signature)]
