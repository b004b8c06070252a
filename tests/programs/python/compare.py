"""Compares the stacks in hwprof.data with those that scenes.py wrote down. Prints what is wrong."""
import json
import sys

import exported

with open("expected.json") as file:
    expected = {tuple(map(tuple, json.loads(line))) for line in file}
seen, total, lacking = set(), 0, 0
for stack, count in exported.stacks("hwprof.data"):
    names = [frame.name for frame in stack]
    total += count
    if not exported.is_complete(stack):
        lacking += count
    elif "spin" in names:
        seen.add(tuple(stack[names.index("spin") + 1:]))
for stack in seen - expected:
    print("false:", stack)
for stack in expected - seen:
    print("missing:", stack)
if lacking > 2 + total / 100:
    print(f"{lacking} of {total} samples lack frames")
sys.exit(not expected)
