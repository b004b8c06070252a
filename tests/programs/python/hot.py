"""Spends its time in two nested functions."""
import time


def leaf():
    return sum(i for i in range(50000))


def outer():
    while time.process_time() < 0.25:
        leaf()


outer()
