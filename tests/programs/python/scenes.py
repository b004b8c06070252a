"""Spends CPU time under many kinds of Python stack, and writes down each as Python itself sees it.

Usage: scenes.py MILLISECONDS [SCENE...]. The stacks go to expected.json, one a line.
"""
import asyncio
import ctypes
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
import zlib

SECONDS = int(sys.argv[1]) / 1000
written = set()


def write_down(frame):
    stack = []
    while frame:
        code = frame.f_code
        stack.append((getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno))
        frame = frame.f_back
    if tuple(stack) not in written:
        written.add(tuple(stack))
        with open("expected.json", "a") as file:
            file.write(json.dumps(stack) + "\n")


def spin(seconds=SECONDS, work=int):
    write_down(sys._getframe(1))
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        work()


def methods():
    class Größe:
        def __init__(self):
            self.大小 = self.测量

        @property
        def 测量(self):
            return [spin() for _ in "x"]

    Größe()


def specialised():
    class Point:
        def __init__(self, is_last):
            if is_last:
                spin()

    for i in range(100):
        Point(i == 99)


def recursion(depth=100):
    return recursion(depth - 1) if depth else spin()


def generators():
    def inner():
        try:
            yield spin()
        except KeyError:
            yield spin()

    def outer():
        yield from inner()

    chain = outer()
    next(chain)
    if sys.version_info >= (3, 10):  # Before, Python itself loses the frames outside `outer`.
        chain.throw(KeyError())


def tasks():
    async def step():
        await asyncio.sleep(0)
        spin()

    async def job():
        await step()

    async def both():
        await asyncio.gather(job(), step())

    asyncio.run(both())


def callback():
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(a, b):
        spin()
        return 0

    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare)


def foreign_thread():
    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    def in_c_thread(argument):
        spin()

    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, in_c_thread, None)
    libc.pthread_join(thread, None)


def threads():
    data = os.urandom(20000)

    def with_gil():
        spin()

    def without_gil():
        spin(work=lambda: zlib.compress(data))

    started = [threading.Thread(target=each) for each in (with_gil, without_gil)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def handler():
    signal.signal(signal.SIGUSR1, lambda *_: spin())
    signal.raise_signal(signal.SIGUSR1)


def in_child():
    spin()


def forked():
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()


def spawned():
    child = multiprocessing.get_context("spawn").Process(target=in_child)
    child.start()
    child.join()


def reuse():
    """Each function is freed before the next is made, so they all have much the same addresses."""
    def run(name, file):
        names = {"spin": spin}
        exec(compile(f"def made_{name}(): spin({SECONDS / 10})", f"<{file}>", "exec"), names)
        names.pop(f"made_{name}")()

    for _ in range(15):
        run("a", "x")
        run("b", "x")
        run("b", "y")


def rare_paths():
    """A compiler is likely to have moved these instructions out of the main part of the eval loop."""
    class Odd:
        def __invert__(self):
            spin()

        def __ixor__(self, other):
            spin()

        def __imatmul__(self, other):
            spin()

    ~Odd()
    odd = Odd()
    odd ^= 1
    odd = Odd()
    odd @= 1


def far_lines():
    source = "def long(x):\n" + "    x += 1\n" * 2000 + "\n" * 500 + "    for _ in 'x':\n        spin()\n"
    names = {"spin": spin}
    exec(compile(source, "<long>", "exec"), names)
    names["long"](0)


def second_copy():
    """As for an extension module that links with libpython. Only some installations have that."""
    ctypes.CDLL("libpython{}.{}.so".format(*sys.version_info))
    spin()


SCENES = [methods, specialised, recursion, generators, tasks, callback, foreign_thread, handler, forked,
          spawned, threads, reuse, rare_paths, far_lines]

if __name__ == "__main__":
    for scene in [globals()[name] for name in sys.argv[2:]] or SCENES:
        scene()
