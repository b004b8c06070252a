"""Checks sampled Python stacks against the calls that the same program makes under sys.setprofile.

    calls.py note ARGUMENT...   runs a script or `-m MODULE`, and writes each distinct call to calls.txt
    calls.py run ARGUMENT...    only runs it
    calls.py check TRACE        prints the samples, those that are complete, and those with another call
"""
import runpy
import sys
import threading
import unittest

calls = set()


def function_of(frame):
    return getattr(frame.f_code, "co_qualname", frame.f_code.co_name), frame.f_code.co_filename


def note(frame, event, _):
    # Python also puts frames on the stack that it does not announce, as it passes on a throw().
    while event == "call" and frame.f_back:
        call = (*function_of(frame.f_back), frame.f_back.f_lineno, *function_of(frame))
        if call in calls:
            break
        calls.add(call)
        frame = frame.f_back


def start_test(*arguments, start=unittest.TestResult.startTest):
    sys.setprofile(threading.getprofile())  # A test that overflows the stack turns it off.
    start(*arguments)


def run(arguments):
    unittest.TestResult.startTest = start_test
    is_module = arguments[0] == "-m"
    sys.argv = arguments[is_module:]
    try:
        (runpy.run_module if is_module else runpy.run_path)(sys.argv[0], run_name="__main__")
    except SystemExit:
        pass


def check(trace):
    import exported

    with open("calls.txt") as file:
        known = set(file.read().splitlines())
    samples = complete = unconfirmed = 0
    for stack, count in exported.stacks(trace):
        if ("run", __file__) not in [frame[:2] for frame in stack] and exported.is_complete(stack):
            continue
        samples += count
        if exported.is_complete(stack):
            complete += count
            made = [repr((*caller, *callee[:2])) for callee, caller in zip(stack, stack[1:])]
            others = [call for call in made[:-1] if call not in known]
            unconfirmed += count * bool(others)
            for call in others:
                print(call, file=sys.stderr)
    print(samples, complete, unconfirmed)


if sys.argv[1] == "check":
    check(sys.argv[2])
else:
    threading.setprofile(note if sys.argv[1] == "note" else None)
    sys.setprofile(note if sys.argv[1] == "note" else None)
    run(sys.argv[2:])
    sys.setprofile(None)
    if calls:
        with open("calls.txt", "w") as file:
            file.writelines(f"{call!r}\n" for call in calls)
