"""check_keys.py TOP: fails if C code asks a JSON tree for a key that no schema has.

It reads the source, so that code which no test reaches is checked too. A function that passes a
parameter on as a key takes a key itself. A key may be a literal, such a parameter, or come from a
table or variable that literals initialize. Any other key fails, since it cannot be checked.
"""
import json
import pathlib
import re
import sys

READERS = ["src/render/*.[ch]", "include/coreinspect/render/*.h", "src/cli/*.c", "src/report/reporter.h",
           "src/report/stored*.c", "src/report/withhold.c"]
# Objects that serve as maps, whose keys are data.
MAPS = {"tally->groups"}
STRING = r'"(?:\\.|[^"\\])*"'
TOKEN = re.compile(rf"/\*.*?\*/|//[^\n]*|^#(?:\\\n|[^\n])*|({STRING}|'(?:\\.|[^'\\])*'|\w+|\S)", re.S | re.M)


def split(tokens, start, ends):
    """The comma-separated parts from `start` to one of `ends` outside all brackets, and where that is."""
    parts, depth = [[]], 0
    for at in range(start, len(tokens)):
        token = tokens[at]
        if not depth and token in ends:
            return parts, at
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    raise ValueError("unbalanced brackets")


def functions(tokens):
    """The name, the parameters' names and the body of each."""
    at = 0
    while at < len(tokens):
        at += 1
        if tokens[at - 1] == "(":
            name = tokens[at - 2]
            parameters, at = split(tokens, at, {")"})
            if tokens[at + 1 : at + 2] == ["{"]:
                end = split(tokens, at + 2, {"}"})[1]
                yield name, [words[-1] for words in parameters if words], tokens[at + 2 : end]
                at = end


def literals(tokens):
    return [token[1:-1] for token in tokens if token[0] == '"']


def assigned(name, tokens):
    """What each `name = ...` and `name[...] = ...` gives it."""
    for at in (at + 1 for at, token in enumerate(tokens) if token == name):
        while tokens[at : at + 1] == ["["]:
            at = split(tokens, at + 1, {"]"})[1] + 1
        if tokens[at : at + 1] == ["="] and tokens[at + 1] != "=":
            yield sum(split(tokens, at + 1, {";", ",", ")", "}"})[0], [])


def schema_keys(node):
    if isinstance(node, dict):
        yield from node.get("properties", {})
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from schema_keys(child)


top = pathlib.Path(sys.argv[1])
schemas = [*top.glob("docs/*.schema.json"), top / "tests/lib/shell.schema.json"]
known = set(schema_keys([json.loads(path.read_text()) for path in schemas]))
files = {path: [token for token in TOKEN.findall(path.read_text()) if token]
         for pattern in READERS for path in top.glob(pattern)}
defined = [(path, *function) for path, tokens in files.items() for function in functions(tokens)]

# Each function that takes a key, with the place of that argument. The list grows as it is walked.
takers = [("json_object_get", 1), ("json_object_del", 1), ("put", 1), ("FOR_EACH_ITEM", 2)]
asked, problems = set(), set()
for taker, place in takers:
    for path, function, parameters, body in defined:
        for at in range(len(body) - 1):
            if body[at] != taker or body[at + 1] != "(":
                continue
            arguments = split(body, at + 2, {")"})[0]
            key = arguments[place]
            name = next((token for token in key if token.isidentifier()), None)
            if len(key) == 1 and name in parameters:
                if (function, parameters.index(name)) not in takers:
                    takers.append((function, parameters.index(name)))
            elif "".join(arguments[0]) not in MAPS:
                values = [key] if literals(key) else [*assigned(name, body)] or [*assigned(name, files[path])]
                if not values or not all(map(literals, values)):
                    problems.add(f"{path.name}: cannot tell which key {function} gives {taker}")
                asked |= {(path.name, word) for value in values for word in literals(value)}
# A table named `keys` may be compared with an object's keys, and never be looked up.
for path, tokens in files.items():
    asked |= {(path.name, word) for value in assigned("keys", tokens) for word in literals(value)}

problems |= {f'{file}: no schema has the key "{key}"' for file, key in asked if key not in known}
if problems:
    sys.exit("\n".join(sorted(problems)))
print(f"{len({key for _, key in asked})} keys, through {len(takers)} functions")
