"""Works and waits, on two threads. With an argument it repeats that until there is a file `end`."""
import os
import sys
import threading
import time


def nap():
    time.sleep(0.05)


def listen(event):
    event.wait()


def work():
    end = time.thread_time() + 0.05
    while time.thread_time() < end:
        pass


def serve():
    event = threading.Event()
    listener = threading.Thread(target=listen, args=[event])
    listener.start()
    work()
    nap()
    event.set()
    listener.join()


serve()
while sys.argv[1:] and not os.path.exists("end"):
    serve()
    with open("rounds", "a") as file:
        print(file=file)
