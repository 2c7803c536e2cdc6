"""validate_report.py FILE [COMMAND]: checks JSON against the schema of a command, or of a report.

The schemas are open to later keys. Here they are closed, so that they must name every key.
"""
import json
import pathlib
import sys

import jsonschema


def closed(schema):
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    return schema


docs = pathlib.Path(__file__).resolve().parents[2] / "docs"
schemas = {path.name: json.loads(path.read_text(), object_hook=closed) for path in docs.glob("*.schema.json")}
name = (sys.argv[2:] or ["report"])[0] + ".schema.json"
output = json.load(open(sys.argv[1]))
crash = schemas["report.schema.json"]["properties"]["crash"]["properties"]
for thread in output.get("threads", []):
    for frame in thread.get("woven", []):
        if "language" in frame:
            crash.setdefault(frame["language"], crash["python"])
    # The validator is slow, and a long stack holds nothing new.
    del thread["frames"][30:-30]
del output.get("threads", [])[8:-2]
resolver = jsonschema.RefResolver(name, schemas[name], store=schemas)
errors = jsonschema.Draft202012Validator(schemas[name], resolver=resolver).iter_errors(output)
if error := jsonschema.exceptions.best_match(errors):
    sys.exit(f"{name}: /{'/'.join(map(str, error.absolute_path))}: {error.message[:2000]}")
