"""What a case declares, and the clues that make line one useful."""

import json
import re
from dataclasses import dataclass
from typing import Callable

from packages import Build

CASES = []


@dataclass
class Case:
    name: str
    bug: str
    build: Build
    provoke: Callable  # Given a Stage, leaves a core.
    kinds: str  # Those that are right.
    useful: "Clue"
    vague: str = ""  # Kinds that are true but miss the point.
    place: str = ""  # Finds the file and line in the log.
    stale: str = ""  # Finds what the program said earlier and survived.
    logged: str = ""  # Must be in the log, or the program failed in another way than planned.
    profile: str = ""  # Its sections must have the rows that the program printed.
    heap: Callable | None = None  # A check of heaps.py.
    most_lines: int = 0  # Of the text report.
    in_readme: str = ""  # The build whose report the README shows.
    one_signature: bool = False  # The suite fails if the bug's runs on one build are split.


def case(bug, builds, provoke, kinds, useful, variant="", **more):
    """Declares a bug, with one case for each build. A build that is listed twice runs twice.

    A bug that is provoked in several ways is declared once for each `variant`.
    """
    builds = builds if isinstance(builds, list) else [builds]
    for index, build in enumerate(builds):
        again = "again" if build in builds[:index] else ""
        name = ".".join(filter(None, [bug, build.name, variant, again]))
        CASES.append(Case(name, bug, build, provoke, kinds, useful, **more))


class Truth:
    """The program's log, and gdb's stacks. The thread that died is the first."""

    def __init__(self, folder, symbols):
        self.symbols = symbols
        self.log = (folder / "log").read_text(errors="replace")
        self.stacks = json.loads((folder / "stacks.json").read_text())
        self.frames = [frame for stack in self.stacks for frame in stack]

    def find(self, pattern):
        found = list(re.finditer(pattern, self.log, re.MULTILINE))
        if not found:
            raise RuntimeError(f"the log lacks /{pattern}/")
        return found[-1]


@dataclass
class Clue:
    """Given the truth, `expect` returns a description and a test of line one."""

    expect: Callable

    def combine(self, other, word, both):
        def expect(truth):
            (left, first), (right, second) = self.expect(truth), other.expect(truth)
            return f"({left} {word} {right})", lambda line: both([first(line), second(line)])

        return Clue(expect)

    def __or__(self, other):
        return self.combine(other, "or", any)

    def __and__(self, other):
        return self.combine(other, "and", all)


def says(pattern):
    """The line holds the text that the pattern's group finds in the log."""

    def expect(truth):
        text = " ".join(truth.find(pattern)[1].split())
        return f'says "{text}"', lambda line: text in " ".join(line.text.split())

    return Clue(expect)


def names(pattern):
    """The line names such a function, which gdb or the program's own backtrace must have too."""
    word = re.compile(rf"(?<!\w)(?:{pattern})(?!\w)")

    def expect(truth):
        if not word.search(truth.log + " ".join(frame["function"] for frame in truth.frames)):
            raise RuntimeError(f"neither gdb nor the log has {pattern}")
        return f"names {pattern}", lambda line: bool(word.search(f"{line.summary} {line.function}"))

    return Clue(expect)


def faults_in(module):
    """The line blames the module's frame that gdb finds nearest the first fault."""

    def expect(truth):
        stack = truth.stacks[0]
        start = max((i for i, frame in enumerate(stack) if frame["signal"]), default=0)
        for frame in stack[start:]:
            if module in frame["module"]:
                return (f"blames {frame['function'] or hex(frame['pc'])} in {frame['module']}",
                        lambda line: abs(line.pc - frame["pc"]) <= 1)
        raise RuntimeError(f"gdb has no frame in {module}")

    return Clue(expect)


def recurses():
    """The line blames a frame that gdb finds over and over."""

    def expect(truth):
        pcs = [frame["pc"] for frame in truth.stacks[0]]
        cycle = [frame for frame in truth.stacks[0] if pcs.count(frame["pc"]) > 10]
        if not cycle:
            raise RuntimeError("gdb finds no recursion")
        functions = {frame["function"] for frame in cycle} - {""}
        return "blames the recursion", lambda line: line.function in functions or any(
            abs(line.pc - frame["pc"]) <= 1 for frame in cycle)

    return Clue(expect)


def called_from():
    """The line has the function, file and line of the call that the script said it would die in."""

    def expect(truth):
        function, place = truth.find(r"^call: (\w+) (\S+)$").groups()
        call = re.compile(rf"\b{function} \((\S*/)?{re.escape(place)}\)")
        return f"has {function} ({place})", lambda line: bool(call.search(line.summary))

    return Clue(expect)


def omits(pattern):
    """Neither the line nor the signature has such text."""
    return Clue(lambda truth: (f"omits /{pattern}/", lambda line: not re.search(
        pattern, f"{line.summary} {line.signature_text}")))


def kind(name):
    """The kind says it all."""
    return Clue(lambda truth: (f"is {name}", lambda line: line.kind == name))
