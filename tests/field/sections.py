"""Compares a profile's rows with those that the script printed (testdata/field/selfreport.py)."""

import json
import re
from collections import defaultdict

from truth import Clue

# The keys that a transformation brings into play, beside those that the thread says it includes.
IMPLIED_KEYS = {"vmap": ["FuncTorchBatched", "FuncTorchVmapMode"], "grad": ["FuncTorchGradWrapper"],
                "jvp": ["FuncTorchGradWrapper"], "autocast": ["AutocastCPU"]}


def printed(truth):
    """For each section, `chains` of rows that are in order, and `also` rows that may be left out."""
    found = re.findall(r"^section (\w+): (.*)", truth.log, re.MULTILINE)
    if not found:
        raise RuntimeError("the log has no sections")
    return {name: json.loads(text) for name, text in found}


def required(section):
    return [row for chain in section["chains"] for row in chain]


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def describe(row):
    return " ".join(map(text, row.values()))


def given(fields):
    """Without the values that the report says it lacks."""
    return {key: value for key, value in fields.items() if value and not value.startswith("<")}


def agrees(row, true_row):
    shared = row.keys() & true_row.keys()
    return bool(shared) and all(row[key] == text(true_row[key]) for key in shared)


def covers(row, true_row):
    return agrees(row, true_row) and row.keys() >= true_row.keys()


def compare_rows(section, rows):
    """Returns what is wrong, and the true rows that are missing. Each true row answers for one row."""
    true_rows = required(section) + section["also"]
    wrong, places = [], {}
    for place, row in enumerate(rows):
        match = next((true for true in true_rows if id(true) not in places and agrees(row, true)), None)
        if match:
            places[id(match)] = place
        else:
            wrong.append(f"has {describe(row)}")
    for chain in section["chains"]:
        order = [places[id(true)] for true in chain if id(true) in places]
        if order != sorted(order):
            wrong.append("is out of order")
    return wrong, [true for true in required(section)
                   if id(true) not in places or not covers(rows[places[id(true)]], true)]


def operators(truth):
    return {row["operator"] for row in required(printed(truth)["dispatch"])}


def without_overloads(names):
    return {name.split(".")[0] for name in names}


def is_running(truth, operator):
    """The script names the operators that matter, and gdb has those between them."""
    symbol = re.escape(operator.removeprefix("aten::").replace(".", "_"))
    frame_name = re.compile(rf"at::_ops::{symbol}(_\w+)?::")
    return (operator in operators(truth) | without_overloads(operators(truth))
            or any(frame_name.match(frame["function"]) for frame in truth.frames))


def is_possible_key(truth, key):
    """A key may be shortened, as AutogradCPU is to Autograd, or go by its transformation's name."""
    names = [row["name"] for row in required(printed(truth)["transformations"])]
    keys = ["CPU", "CompositeImplicitAutograd", "CompositeExplicitAutogradNonFunctional", *names,
            *re.findall(r"\w+", truth.find(r"^thread's keys:(.*)")[1]),
            *(key for name in names for key in IMPLIED_KEYS.get(name, []))]
    keys += [] if "inference_mode" in names else ["AutogradCPU"]
    return any(re.match(f"(FuncTorch)?{re.escape(key)}", true, re.IGNORECASE) for true in keys)


def compare_levels(truth, section, rows):
    """Like compare_rows. An operator passes many levels, some of them twice, and the script knows few."""
    wrong = [f"has {describe(row)}" for row in rows
             if "operator" in row and not is_running(truth, row["operator"])
             or "key" in row and not is_possible_key(truth, row["key"])]
    missing = [true for true in required(section) if not any(covers(row, true) for row in rows)]
    rest = iter(rows)
    if not all(any(covers(row, true) for row in rest) for true in required(section) if true not in missing):
        wrong.append("is out of order")
    return wrong, missing


def faulted(truth):
    return [row for row in required(printed(truth)["operands"]) if row["faulted"]]


def tensor(row):
    return row["dtype"] + row["shape"]


def false_in_line(truth, summary):
    """The operators, roles and tensors in line one that are not the crash's."""
    rows = faulted(truth)
    return [
        *(name for name in re.findall(r"aten::\w+", summary) if not is_running(truth, name)),
        *(role for role in re.findall(r"\b(?:input \d+|output)\b", summary)
          if not any(row.get("role", role) == role for row in rows)),
        *(found for found in re.findall(r"\w+\[[\d, ]*\]", summary) if found not in map(tensor, rows))]


def compare(profile, truth, report):
    """Returns what is wrong and what is missing. Every thread's rows must be true, and one's complete."""
    wrong, missing = [], []
    for name, section in printed(truth).items():
        shown = [one for one in report["sections"] if (one["profile"], one["name"]) == (profile, name)]
        threads = defaultdict(list)
        for one in shown:
            threads[one["tid"]] += [given(row["fields"]) for row in one["rows"]]
        outcomes = [compare_levels(truth, section, rows) if name == "dispatch" else compare_rows(section, rows)
                    for rows in threads.values() or [[]]]
        wrong += [f"{name} {fault}" for faults, _ in outcomes for fault in faults]
        lacking = min((rows for _, rows in outcomes), key=len)
        # A stripped build may give less, if the report says so.
        admitted = any("absent" in one for one in shown) or any(
            re.search(rf"(?<![\w/-]){profile}(?![\w/-])", warning["message"], re.IGNORECASE)
            for warning in report["warnings"])
        if lacking and (truth.symbols or not admitted):
            missing.append(f"{name} lacks {', '.join(map(describe, lacking))}")
    if "dispatch" in printed(truth):
        wrong += [f"line one has {claim}" for claim in false_in_line(truth, report["crash"]["summary"])]
    return wrong, missing


def names_operand():
    """The line has an operator and the tensor at fault, unless the build is stripped."""

    def expect(truth):
        if not truth.symbols:
            return "any operator", lambda line: True
        names = without_overloads(operators(truth))
        [row] = faulted(truth)
        parts = [row.get("role", ""), tensor(row)]
        return f"has {' or '.join(sorted(names))} {' '.join(parts)}", lambda line: (
            bool(names & set(re.findall(r"aten::\w+", line.summary)))
            and all(part in line.summary for part in parts))

    return Clue(expect)
