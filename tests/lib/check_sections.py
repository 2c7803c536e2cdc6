"""check_sections.py REPORT.json [SECTION...]: the report must have the rows that ./printed lists.

Each printed line is a thread id (0 for the process), a section, and the facts of one row.
"""
import collections
import json
import sys

report = json.load(open(sys.argv[1]))
wanted = sys.argv[2:]
expected = collections.defaultdict(list)
for line in open("printed"):
    tid, name, facts = line.rstrip("\n").split("\t")
    if not wanted or name in wanted:
        expected[int(tid), name].append(facts.split("|"))

found = {(section["tid"] or 0, section["name"]): section["rows"] for section in report["sections"]}
names = {name for _, name in expected}
problems = [f"{key} should not be there" for key in found if key[1] in names and key not in expected]
for key, rows in expected.items():
    texts = ["\n".join([row["text"], *row.get("details", [])]) for row in found.get(key, [])]
    if key[1] == "scopes":
        texts = [scope for text in texts for scope in text.split(" > ")]
    if len(texts) != len(rows):
        problems.append(f"{key} has {len(texts)} rows, not {len(rows)}")
    for text, facts in zip(texts, rows):
        problems += [f"{key}: {text!r} lacks {fact!r}" for fact in facts if fact not in text]
print(*problems, sep="\n")
sys.exit(bool(problems) or not expected)
