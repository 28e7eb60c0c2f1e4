"""check_schema.py SCHEMA: prints why each line of input that breaks the schema does so.

The schema lets later releases add keys and names. Today's output may use only those that it lists.
"""

import json
import sys

import jsonschema


def closed(node):
    if node.get("type") == "object":
        node["additionalProperties"] = False
    if "examples" in node:
        node["enum"] = node["examples"]
    return node


with open(sys.argv[1], "rb") as file:
    validator = jsonschema.Draft202012Validator(json.load(file, object_hook=closed))
for number, line in enumerate(sys.stdin.buffer):
    error = jsonschema.exceptions.best_match(validator.iter_errors(json.loads(line)))
    print(number, f"rejected: {error.message[:200]}" if error else "ok")
