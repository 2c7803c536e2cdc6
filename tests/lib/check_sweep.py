"""check_sweep.py DIR NAME...: works out the pass summaries from the per-pass tables, and compares."""
import csv
import glob
import re
import sys
from decimal import Decimal

folder, *names = sys.argv[1:]


def read(name):
    with open(f"{folder}/{name}.csv", newline="") as file:
        return list(csv.reader(file))


def add_changes(name, changes):
    header, *rows = read(f"{name}-per_pass_score")
    assert header == ["Source File", "Pass", "Score"], header
    first = sorted(glob.glob(f"{folder}/status-{name}-*"))[0]
    start = re.search(r"-0+-(\d_\d+|none)\.txt$", first)[1]
    previous = None if start == "none" else Decimal(start.replace("_", "."))
    for _, title, score in rows:
        change = Decimal(score) - previous if score and previous is not None else Decimal(0)
        changes.setdefault(tuple(title.rsplit(" on ", 1)), []).append(change)
        previous = Decimal(score) if score else previous
    return changes


def compare(table, changes):
    order = sorted(changes, key=lambda k: (not any(changes[k]), sum(changes[k]), -len(changes[k]), k[1], k[0]))
    header, *rows = read(table)
    assert header == ["Pass", "Kind", "Sum", "Min", "Max", "Interesting"], header
    assert [tuple(row[:2]) for row in rows] == order, table
    for row in rows:
        own = changes[tuple(row[:2])]
        assert [Decimal(cell) for cell in row[2:5] + row[6:]] == [sum(own), min(own), max(own), *own], row
        assert row[5] == str(any(own)), row


overall = {}
for name in sorted(names):
    compare(f"{name}-pass-summary", add_changes(name, {}))
    add_changes(name, overall)
compare("overall-pass-summary", overall)
