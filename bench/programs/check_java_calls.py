"""Usage: check_java_calls.py PROFILE.pb.gz JAVAP

Checks a profile of the JDK's own code against its bytecode, as javap shows it. A frame is false if
no method of its name has its line, or if no call on that line has the name of the next frame.
Prints the numbers of stacks in Java, of complete ones, of frames checked, and of false stacks.
"""
import collections
import gzip
import re
import subprocess
import sys

from protobuf import message, packed


def read_stacks(path):
    """Yields each stack's count and its frames, outermost first, as (name, line, is_java)."""
    profile = message(gzip.open(path).read())
    texts = [text.decode() for text in profile[6]]
    names = {f[1][0]: texts[f[2][0]].split(" (")[0] for f in map(message, profile[5])}
    locations = {  # Only native code has a mapping.
        place[1][0]: [(names[line[1][0]], sum(line[2]), not place[2]) for line in map(message, place[4])]
        for place in map(message, profile[4])
    }
    for sample in map(message, profile[2]):
        yield list(packed(sample[2]))[-1], [f for id in packed(sample[1]) for f in locations[id]][::-1]


def read_calls(javap, classes):
    """By method and line: the names that are called there, with * for a call that may go anywhere."""
    calls = collections.defaultdict(lambda: collections.defaultdict(set))
    listing = subprocess.run([javap, "-p", "-c", "-l", *classes], capture_output=True, text=True).stdout
    for body in listing.split("\n}\n"):
        owner = re.search(r"^\w[^\n{]*?\b(?:class|interface) ([\w.$]+)|^(?:class|interface) ([\w.$]+)", body, re.M)
        for method in re.split(r"\n(?=  \S)", body)[1:]:
            owner_name = owner[1] or owner[2]
            name = re.match(r"[^\n]*?([\w.$]+)\(", method)
            name = "<clinit>" if not name else "<init>" if name[1] == owner_name else name[1]
            starts = sorted((int(index), int(line)) for line, index in re.findall(r"line (\d+): (\d+)", method))
            lines = calls[f"{owner_name}.{name}"]
            for _, line in starts:
                lines.setdefault(line, set())
            for index, kind, callee in re.findall(r"(\d+): invoke(\w+) .*// \w+ (\S+)", method):
                is_open = kind == "dynamic" or re.search(r"(Var|Method)Handle\.", callee)
                start = max((at for at, _ in starts if at <= int(index)), default=None)
                for line in (line for at, line in starts if at == start):
                    lines[line].add("*" if is_open else re.split("[.]", callee.split(":")[0])[-1].strip('"'))
    return calls


def find_false_frame(frames, calls):
    for (name, line, is_java), (callee, _, is_callee_java) in zip(frames, frames[1:] + [("", 0, False)]):
        if not is_java or not calls.get(name) or (not line and not is_callee_java):
            continue
        called = calls[name].get(line)
        if called is None or (is_callee_java and "." in callee and not called & {"*", callee.split(".")[-1]}):
            return f"{name}:{line} -> {callee}"
    return None


def main(path, javap):
    stacks = [(count, frames) for count, frames in read_stacks(path) if any(is_java for _, _, is_java in frames)]
    methods = {name for _, frames in stacks for name, _, is_java in frames if is_java and "." in name}
    calls = read_calls(javap, {name.rsplit(".", 1)[0] for name in methods if "Lambda" not in name})
    totals = collections.Counter()
    for count, frames in stacks:
        false = find_false_frame(frames, calls)
        if false:
            print(f"false: {false}", file=sys.stderr)
        totals["all"] += count
        totals["complete"] += count * (not any(is_java and name.startswith("[") for name, _, is_java in frames))
        totals["checked"] += count * sum(is_java and bool(calls.get(name)) for name, _, is_java in frames)
        totals["false"] += count * bool(false)
    print(*(totals[kind] for kind in ("all", "complete", "checked", "false")))


main(*sys.argv[1:])
