"""Rules applied in other processes give what they give in this one."""

import asyncio
import csv
import os
import sqlite3
import subprocess
import sys
from contextlib import aclosing, closing

import pytest

from csv_evals.checks import Resources, Subject, case_criteria
from csv_evals.engine import workers
from csv_evals.engine.workers import Workers, apply_rule
from csv_evals.language import own_wording
from csv_evals.records import Case

CRITERIA = (
    ("must_have", "a price\nthe data date\nриск\nvalid SQL\npython: mine"),
    ("must_not_have", "invented numbers\nregex: BTC \\d+"),
    ("judge", "is polite"),
)
SUBJECT = Subject(
    "BTC 67250, stop 66,900.", "BTC 67250 on 2027-01-02", case=Case("a", criteria=CRITERIA)
)


@pytest.fixture
def processes(monkeypatch):
    """Those that are started, on a computer with one spare core and for any amount of work."""
    started, start = [], workers.Popen

    def recording(*command, **options):
        started.append(start(*command, **options))
        return started[-1]

    monkeypatch.setattr(workers, "Popen", recording)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(workers, "LEAST_ROW_SECONDS", 0)
    monkeypatch.setattr(workers, "SECONDS_PER_WORKER", 1e-9)
    return started


def large_run():
    pool = Workers()
    pool.expect(1000)
    return aclosing(pool)


def rules(subject, skip_judge_column=False):
    return [each for each in case_criteria(subject.case, skip_judge_column) if not each.is_slow]


async def from_a_worker(pool, subject, skip_judge_column=False):
    """This process is given no rules, so any findings are a worker's."""
    async with asyncio.timeout(120):
        while not (findings := await pool.apply_rules([], subject, skip_judge_column)):
            await asyncio.sleep(0.01)
    return findings


@pytest.mark.parametrize("skip_judge_column", [False, True])
def test_a_worker_uses_the_runs_language_and_database(processes, tmp_path, skip_judge_column):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    resources = Resources(tmp_path / "shop.db", {"mine": lambda answer: True})
    subject = Subject("SELECT 7 FROM users", SUBJECT.data, case=SUBJECT.case, resources=resources)

    async def both():
        here = [apply_rule(each, subject) for each in rules(subject, skip_judge_column)]
        async with large_run() as pool:
            return here, await from_a_worker(pool, subject, skip_judge_column)

    with own_wording("ru", {}):
        here, there = asyncio.run(both())
    assert there == here
    assert "users" in there[3].evidence
    assert "ответе" in there[1].evidence
    assert [process.returncode is not None for process in processes] == [True]


def test_a_check_that_breaks_in_a_worker_is_an_error(processes, tmp_path):
    subject = Subject("SELECT 1", case=SUBJECT.case, resources=Resources(tmp_path / "none.db"))

    async def check():
        async with large_run() as pool:
            return await from_a_worker(pool, subject)

    assert "cannot be read" in str(asyncio.run(check())[3])


def test_the_rows_of_a_worker_that_dies_are_checked_here(processes):
    async def check():
        async with large_run() as pool:
            await from_a_worker(pool, SUBJECT)
            processes[0].kill()
            rows = (pool.apply_rules(rules(SUBJECT), SUBJECT, False) for _ in range(30))
            return await asyncio.gather(*rows)

    assert asyncio.run(check()) == [[apply_rule(each, SUBJECT) for each in rules(SUBJECT)]] * 30


def test_a_run_needs_no_worker(processes, monkeypatch):
    monkeypatch.setattr(sys, "executable", "python-that-is-gone")

    async def check():
        async with large_run() as pool:
            return [await pool.apply_rules(rules(SUBJECT), SUBJECT, False) for _ in range(30)]

    assert asyncio.run(check()) == [[apply_rule(each, SUBJECT) for each in rules(SUBJECT)]] * 30


def test_a_worker_imports_nothing_from_the_sheets_folder(processes, tmp_path):
    (tmp_path / "regex.py").write_text("open('ran', 'w')")

    async def check():
        async with large_run() as pool:
            return await from_a_worker(pool, SUBJECT)

    assert asyncio.run(check())[5].found
    assert not (tmp_path / "ran").exists()


def test_a_worker_that_no_run_uses_is_ended(processes):
    pool = Workers()
    pool.start()
    del pool
    assert [process.returncode is not None for process in processes] == [True]


def test_a_script_with_a_large_sheet_runs_once_and_grades_each_row(tmp_path):
    with (tmp_path / "cases.csv").open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(["input", "output", "must_not_have"])
        for n in range(1000, 2500):
            data = f"BTC: close {n}.5, high {n}.9, low {n}.1, volume 3{n}"
            close = f"{n}.9" if n % 7 == 0 else f"{n}.5"
            sheet.writerow([data, f"BTC closed at {close}. Its low was {n}.1.", "invented numbers"])
    script = "import csv_evals\nopen('runs', 'a').write('x')\ncsv_evals.run('cases.csv')"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stderr, (tmp_path / "runs").read_text()) == ("", "x")
    with (tmp_path / "cases.results.csv").open(newline="", encoding="utf-8-sig") as file:
        results = [row["result"] for row in csv.DictReader(file)]
    assert results == ["FAIL" if n % 7 == 0 else "PASS" for n in range(1000, 2500)]
