"""Reads the stacks of a trace, with their lines, through hwprof's pprof export."""
import collections
import gzip
import os
import subprocess

from protobuf import first, message, packed

Frame = collections.namedtuple("Frame", "name file line")


def stacks(trace):
    """Gives the Python frames of each stack, innermost first, and its number of samples."""
    export = [os.environ["HWPROF"], "export", "--format", "pprof", "--no-native", "-i", trace]
    profile = message(gzip.decompress(subprocess.run(export, check=True, capture_output=True).stdout))
    texts = [text.decode(errors="replace") for text in profile[6]]
    counted = [texts[first(each, 2)] for each in map(message, profile[1])].index("count")
    functions = {first(each, 1): each for each in map(message, profile[5])}
    frames = {}
    for location in map(message, profile[4]):
        line = message(location[4][0])
        function = functions[first(line, 1)]
        # A name that several files have is followed by its file's.
        name = texts[first(function, 2)].split(" (")[0]
        frames[first(location, 1)] = Frame(name, texts[first(function, 4)], first(line, 2))
    for sample in map(message, profile[2]):
        yield [frames[each] for each in packed(sample[1])], list(packed(sample[2]))[counted]


def is_complete(stack):
    return not any(frame.name in ("[unknown]", "[truncated]", "[missing frames]") for frame in stack)
