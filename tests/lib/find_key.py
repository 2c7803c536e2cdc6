"""find_key.py KEY-FILE REPORT.json: exits with 3 if the report's values give away pieces of the key."""
import json
import re
import struct
import sys
from typing import Any, Iterator

key = open(sys.argv[1], "rb").read()


def texts(node: Any) -> Iterator[str]:
    """One text for each list of variables, and one for each other string."""
    if isinstance(node, dict):
        for child in node.values():
            yield from texts(child)
    elif isinstance(node, list):
        yield " ".join(item.get("value", "") for item in node if isinstance(item, dict))
        for child in node:
            yield from texts(child)
    elif isinstance(node, str):
        yield node


found = []
for text in texts(json.load(open(sys.argv[2]))):
    words = re.findall(r"0x[0-9a-f]+|-?\d+(?:\.\d+)?(?:e[-+]\d+)?", text)
    integers = {int(word, 16 if "x" in word else 10) for word in words if re.fullmatch(r"0x\w+|-?\d+", word)}
    reals = [float(word) for word in words if "x" not in word]
    # Narrow pieces turn up by chance, so it takes several.
    for form, enough in ("16B", 6), ("8H", 2), ("4I", 1), ("4i", 1), ("2Q", 1), ("2q", 1):
        if len(integers & set(struct.unpack("<" + form, key))) >= enough:
            found.append((form, text))
    for form in "4f", "2d":
        if any(abs(real - piece) < abs(piece) * 1e-6 for real in reals for piece in struct.unpack("<" + form, key)):
            found.append((form, text))
    if int.from_bytes(key, "little") in integers:
        found.append(("wide", text))
print(*found, sep="\n")
sys.exit(3 if found else 0)
