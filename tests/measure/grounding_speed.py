"""The CPU time of the grounding checks, on large texts and on many ordinary rows.

python tests/measure/grounding_speed.py
"""

import random
import time

from csv_evals.checks import Subject
from csv_evals.checks.grounding import invented_numbers, invented_price, the_data_date

chance = random.Random(0)
PROSE = "The market stays calm while traders wait for the central bank to speak. " * 12


def price():
    return f"{chance.uniform(1000, 90000):.2f}"


def large():
    note = "a note that pads this row out to about a hundred characters"
    rows = (",".join([*(price() for _ in range(5)), note]) for _ in range(10_000))
    answer = " ".join(f"The total rose by {price()}1 on average." for _ in range(500))
    return [Subject(answer, "open,high,low,close,volume,note\n" + "\n".join(rows))]


def ordinary():
    for _ in range(20_000):
        last, high, low = price(), price(), price()
        data = f"2026-03-14 09:30. BTC last {last}, high {high}, low {low}, +1.2%. {PROSE}"
        answer = f"On 14 March BTC is {float(last):,.0f}, up 1.2%, in {low}–{high}. {PROSE}"
        yield Subject(answer, data)


def repeated():
    return [Subject("BTC is at 67,250 now. " * 9000, "BTC 67250, ETH 3418.6")]


def one_sentence():
    prices = [f"${n}" for n in range(1000, 31_000)]
    return [Subject(" above ".join(prices), " ".join(prices))]


JOBS = {"1 MB, 50,000 numbers": large, "200 KB answer": repeated, "20,000 rows": ordinary}
JOBS["30,000 numbers in one sentence"] = one_sentence
for name, job in JOBS.items():
    subjects = list(job())
    start = time.process_time()
    for subject in subjects:
        for check in (invented_numbers, invented_price, the_data_date):
            check(subject)
    print(f"{name}: {time.process_time() - start:.1f} s")
