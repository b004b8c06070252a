"""timed.py SCRIPT OUTPUT: writes how long the script took, less the time that it waited for a CPU."""
import runpy
import sys
import time


def now():
    with open("/proc/thread-self/schedstat") as file:
        return time.monotonic_ns() - int(file.read().split()[1])


start = now()
runpy.run_path(sys.argv[1])
with open(sys.argv[2], "w") as output:
    print(now() - start, file=output)
