"""Adds up a day's orders for each customer. It is slower than it should be."""
import csv
import datetime
import json

BLOCKED = [f"customer-{number}" for number in range(0, 6000, 7)]


def make_rows():
    return [f"2024-03-{1 + i % 28:02} 12:30:00,customer-{i % 5000},{i % 97}.50" for i in range(100000)]


def parse_row(row):
    when, customer, price = row
    day = datetime.datetime.strptime(when, "%Y-%m-%d %H:%M:%S").day
    return day, customer, float(price)


class Ledger:
    def __init__(self):
        self.totals = {}

    def add(self, day, customer, price):
        if customer in BLOCKED:
            return
        key = f"{customer} {day}"
        self.totals[key] = self.totals.get(key, 0) + price


def main():
    ledger = Ledger()
    for row in csv.reader(make_rows()):
        ledger.add(*parse_row(row))
    print(len(json.dumps(ledger.totals)), "bytes")


main()
