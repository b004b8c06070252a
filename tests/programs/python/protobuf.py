"""Reads protocol buffers, as far as pprof's format needs."""
import collections


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def message(data):
    """The values of each field, by its number."""
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        fields[key >> 3].append(value)
    return fields


def packed(values):
    for data in values:
        at = 0
        while at < len(data):
            value, at = varint(data, at)
            yield value


def first(fields, number):
    return fields[number][0] if fields[number] else 0
