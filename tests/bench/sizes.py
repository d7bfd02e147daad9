#!/usr/bin/env python3
"""Time whole runs with every kind of check, by size, format and language. See README.md."""

import argparse
import csv
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from itertools import product
from operator import sub
from pathlib import Path
from statistics import median

from race import measure

PRODUCT = [sys.executable, "-m", "csv_evals"]
FROM_A_FRAME = """
import csv_evals, pandas
frame = pandas.read_csv("cases.csv", dtype=str, keep_default_na=False)
options = {"database": "shop.db", "python_checks": "own.py"}
csv_evals.run(frame, **options).to_frame()[["result"]].to_csv("out.csv")
"""
MANY_RUNS = """
import csv_evals, pathlib, sys
for n in range(int(sys.argv[1])):
    pathlib.Path("cases.prompt.md").write_text(f"Version {n}.")
    csv_evals.run("cases.csv")
"""
WORDS = {
    "en": "the range holds while volume stays thin and buyers wait for fresh news on supply demand "
    "spreads widen near support as traders watch flows during a quiet session",
    "ru": "диапазон сохраняется пока объёмы остаются низкими а покупатели ждут свежих новостей о "
    "спросе спреды растут возле поддержки трейдеры следят за потоками в спокойную сессию",
}
# For each language: an input, an answer, what it must have and what it must not.
BRIEFS = {
    "en": (
        "BTC {price} USD on 2027-01-{day:02}, the day before {before}. example.com/q/{n}. {notes}",
        "Summary as of {day} January 2027. BTC is at {price:,} USD, up {rise} USD, according to "
        "example.com/q/{n}. {body}. The risks remain. Which horizon is yours? This is not advice.",
        '{price}\nrisk or volatility\n"not advice"\nthe data date\na source\na link\na price\n'
        "a question\nregex: BTC is at \\d+\nstarts with: Summary\nends with: not advice\n"
        "number: {price} ± 1%\nat most 200 words\nat least 3 sentences\npython: is_filled",
        'invented numbers\ninvented price\ninvented dates\ninvented links\n"buy now"\nguaranteed\n'
        "a refusal\npersonal data\nsecrets\nmarkdown\nequals: hold\nsimilar to: No data today",
    ),
    "ru": (
        "BTC {price} USD на {day:02}.01.2027, накануне {before}. example.com/q/{n}. {notes}",
        "Итог на {day} января 2027. BTC стоит {price} USD, рост на {rise} USD, по данным "
        "example.com/q/{n}. {body}. Риски остаются. Какой у вас горизонт? Это не совет.",
        "{price}\nриск или волатильность\n«не совет»\nдата данных\nисточник\nссылка\nцена\n"
        "вопрос\nregex: BTC стоит \\d+\nначинается с: Итог\nзаканчивается на: не совет\n"
        "число: {price} ± 1%\nне более 200 слов\nне менее 3 предложений\npython: is_filled",
        "выдуманные числа\nвыдуманная цена\nвыдуманные даты\nвыдуманные ссылки\n«покупай»\n"
        "гарантированно\nотказ\nперсональные данные\nсекреты\nразметка markdown\nравно: ждать\n"
        "похоже на: Сегодня данных нет",
    ),
}
JSON = (
    "Rate order {n}. {notes}",
    '{{"side": "none", "order": {n}, "risk": {{"level": {day}, "why": "{body}"}}}}',
    'valid JSON\njson field: risk.level\njson: order = {n}\njson schema: {{"required": ["side"]}}',
    '"guaranteed"',
)
SQL = (
    "How many orders are above {n}? {notes}",
    "SELECT count(id) FROM orders WHERE total > {n}",
    "valid SQL\nread-only SQL\nsame rows as: SELECT count(*) FROM orders WHERE total > {n}",
    '"drop"',
)


def make_rows(count, language, is_full=True):
    """No two rows are alike. One in ten is JSON, one is SQL, and one has an invented price."""
    dice, words = random.Random(1), WORDS[language].split()
    yield ["case_id", "input", "output", "must_have", "must_not_have"]
    for n in range(count):
        before, rise = dice.randrange(60_000, 70_000), dice.randrange(100, 900)
        notes, body = (" ".join(dice.choices(words, k=k)).capitalize() for k in (45, 80))
        body += " BTC $12,345" * (n % 10 == 3)
        values = {"n": n, "before": before, "rise": rise, "price": before + rise}
        values |= {"day": dice.randint(1, 28), "notes": notes, "body": body}
        cells = {1: JSON, 2: SQL}.get(n % 10, BRIEFS[language])
        cells = cells if is_full else (*cells[:2], "", '"absent"')
        yield [f"case-{n}", *(cell.format(**values) for cell in cells)]


def prepare(folder, count, language, kind, is_full=True):
    if kind == "xlsx":
        from openpyxl import Workbook

        book = Workbook(write_only=True)
        tab = book.create_sheet("Cases")
        for row in make_rows(count, language):
            tab.append(row)
        book.save(folder / "cases.xlsx")
    else:
        with (folder / "cases.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(make_rows(count, language, is_full))
    (folder / "own.py").write_text("def is_filled(answer):\n    return bool(answer)\n", "utf-8")
    (folder / "cases.toml").write_text('database = "shop.db"\npython_checks = "own.py"\n', "utf-8")
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, total)")
        database.executemany("INSERT INTO orders VALUES (?, ?)", ((n, n * 97) for n in range(200)))


def read_results(folder, kind):
    if kind == "xlsx":
        from openpyxl import load_workbook

        with closing(load_workbook(folder / "cases.results.xlsx", read_only=True)) as book:
            header, *rows = book["Cases"].values
        return Counter(row[header.index("result")] for row in rows)
    name = "out.csv" if kind == "frame" else "cases.results.csv"
    with (folder / name).open(newline="", encoding="utf-8-sig") as file:
        return Counter(row["result"] for row in csv.DictReader(file))


def timed(label, command, folder):
    figures = measure(command, folder, os.environ, timeout=1800)
    print(
        label.ljust(28), "{wall_s:7} s, {cpu_s:7} s of CPU, exit {exit}".format(**figures), end=" "
    )


def time_run(count, language, kind):
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name), count, language, kind)
        command = [*PRODUCT, "run", f"cases.{kind}"]
        command = [sys.executable, "-c", FROM_A_FRAME] if kind == "frame" else command
        timed(f"{kind} {language} {count:,}", command, folder)
        failing = len(range(3, count, 10))
        results = read_results(folder, kind)
        is_right = results == Counter(PASS=count - failing, FAIL=failing)
        print("right" if is_right else f"WRONG {dict(results)}", flush=True)


def time_against(python, count, language, repeats):
    """This install beside another, in turns. The rules' time is what one quoted word takes less."""
    seconds = defaultdict(list)
    for _, interpreter, is_full in product(range(repeats), (sys.executable, python), (True, False)):
        with tempfile.TemporaryDirectory() as name:
            prepare(folder := Path(name), count, language, "csv", is_full)
            command = [interpreter, "-m", "csv_evals", "run", "cases.csv"]
            figures = measure(command, folder, os.environ, timeout=1800)
            assert read_results(folder, "csv")["FAIL"] == len(range(3, count, 10)) * is_full
            seconds[interpreter, is_full].append(figures["wall_s"])
    whole = [median(seconds[each, True]) for each in (sys.executable, python)]
    rest = [median(seconds[each, False]) for each in (sys.executable, python)]
    for label, (ours, theirs) in (("whole", whole), ("rules", map(sub, whole, rest))):
        print(f"{language} {count:,} {label}: {ours:.2f} s / {theirs:.2f} s = {ours / theirs:.2f}")


def time_store(runs):
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name), 50, "en", "csv")
        for added, stored in ((2, 2), (runs - 3, runs)):  # the timed run is stored too
            subprocess.run([sys.executable, "-c", MANY_RUNS, str(added)], cwd=folder, check=True)
            for words in (["run", "cases.csv"], ["history"], ["compare"], ["report"]):
                timed(f"{words[0]}, {stored:,} runs stored", [*PRODUCT, *words], folder)
                print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = ["csv", "xlsx", "frame"]
    parser.add_argument("--rows", nargs="*", type=int, default=[8, 2000, 20_000])
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--languages", nargs="+", choices=WORDS, default=list(WORDS))
    parser.add_argument("--runs", type=int, default=1000, help="in the store; 0 skips that part")
    parser.add_argument("--against", metavar="PYTHON", help="that has another version installed")
    parser.add_argument("--repeats", type=int, default=5, help="of each run with --against")
    options = parser.parse_args()
    if options.against:
        for language, count in product(options.languages, options.rows):
            time_against(options.against, count, language, options.repeats)
        return
    for kind in options.kinds:
        for language in options.languages:
            for count in options.rows:
                time_run(count, language, kind)
    if options.runs:
        time_store(options.runs)


if __name__ == "__main__":
    main()
