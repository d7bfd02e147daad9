"""A judge may fail a number on its word, but clears a new one only with working."""

import re
from pathlib import Path

import pytest
from support import by_id, cli, write_sheet

from csv_evals.checks import Criterion, Finding, Subject
from csv_evals.checks.criterion import OpenNumber
from csv_evals.checks.grounding import invented_numbers
from csv_evals.engine.grader import Grader
from csv_evals.engine.questions import decide
from csv_evals.records import Verdict

SUBJECT = Subject("BTC rose 5% to 63000.", "open 60000, close 63000, high 64200")
NEW = OpenNumber("5%", 9, "BTC rose 5%")
GIVEN = OpenNumber("63000", 15, "rose 5% to 63000", in_input=True)
RIGHT, WRONG = "(63000 - 60000) / 60000 * 100", "(64200 - 60000) / 60000 * 100"
YES, NO = Verdict(True, "Fine."), Verdict(False, "No basis.")


def ban(*numbers, text="invented numbers"):
    finding = Finding(None, "in doubt", open_numbers=numbers)
    return Criterion(text, "must_not_have", "named check", True, lambda _: finding)


def outcome(number, on_number, on_the_rest=YES):
    criterion = ban(number)
    (by_rule,), questions = Grader().check([criterion], SUBJECT)
    verdicts = {q.key: v for q, v in zip(questions, (on_the_rest, on_number), strict=True) if v}
    return decide(by_rule, criterion, SUBJECT, questions, verdicts)


@pytest.mark.parametrize(
    ("number", "verdict", "result", "shown"),
    [
        (NEW, Verdict(True, formula=RIGHT), "PASS", RIGHT),
        (NEW, Verdict(True, formula=WRONG), "FAIL", "7%"),
        (NEW, Verdict(False, "Wrong base.", formula=RIGHT), "FAIL", "Wrong base."),
        (NEW, NO, "FAIL", "No basis."),
        (NEW, YES, "REVIEW", "no formula"),
        (NEW, Verdict(True, "A count.", formula="n/a"), "REVIEW", "A count."),
        (NEW, Verdict(True, formula="5"), "REVIEW", "5%"),
        (NEW, Verdict(True, formula="85 / 17"), "REVIEW", "85 / 17"),
        (NEW, None, "REVIEW", "waiting"),
        (NEW, "the judge gave no verdict", "ERROR", "no verdict"),
        (GIVEN, YES, "PASS", "63000"),
        (GIVEN, NO, "FAIL", "does not belong"),
    ],
)
def test_what_a_verdict_makes_of_a_number(number, verdict, result, shown):
    found = outcome(number, verdict)
    assert found.result == result and shown in found.evidence
    assert (number.clause in found.question) == (result == "REVIEW")


def test_the_judge_may_add_a_failure():
    found = outcome(NEW, Verdict(True, formula=RIGHT), Verdict(False, "It fell.", "rose"))
    assert (found.result, found.evidence, found.quotes) == ("FAIL", "It fell.", ("rose",))


def test_a_number_that_stands_twice_is_asked_about_in_both_places():
    twice = OpenNumber("5%", 9, "BTC rose 5%, ETH 15% and SOL 5%")
    notes = [Grader().check([ban(number)], SUBJECT)[1][1].note for number in (NEW, twice)]
    assert ["each place" in note for note in notes] == [False, True]


def test_two_bans_ask_about_a_shared_number_once():
    _, questions = Grader().check([ban(NEW, GIVEN), ban(GIVEN, text="invented price")], SUBJECT)
    assert [question.kind for question in questions] == ["ban", "working", "owner", "ban"]


@pytest.mark.parametrize(
    ("in_input", "asked", "result"), [(True, 1, "PASS"), (False, 81, "REVIEW")]
)
def test_a_crowd_of_numbers_keeps_the_call_small_and_clears_none_unseen(in_input, asked, result):
    subject = Subject("up 5% " * 500, SUBJECT.data)
    criterion = ban(*(OpenNumber("5%", 3 + 6 * n, "up 5%", in_input) for n in range(500)))
    (by_rule,), questions = Grader().check([criterion], subject)
    assert len(questions) == asked
    verdicts = {question.key: Verdict(True, formula=RIGHT) for question in questions}
    assert decide(by_rule, criterion, subject, questions, verdicts).result == result


@pytest.mark.parametrize(
    ("reply", "code", "shown"),
    [
        ("pass | Right. | 300 * 7 * 10 * (1 + 0.3 / 100)", 0, "300 * 7 * 10"),
        ("pass | It is 300 × 7 × 10 × (1 + 0.3/100) = 21,063 |", 0, "300"),
        ("pass | First, 300 * 7 = 2100 |", 3, "no formula"),
        ("pass | Right. | 300 * 7 * 10", 1, "is 21000"),
        ("pass | Right. | 21000 + 63", 3, "21000 + 63"),
        ("fail | No basis. |", 1, "No basis."),
    ],
)
def test_working_decides_a_whole_run(reply, code, shown):
    row = {"case_id": "a", "must_not_have": "invented numbers"}
    row["input"] = "A share is $300. I buy 7 lots of 10 shares, and the fee is 0.3%."
    write_sheet([row | {"output": "With the fee it comes to $21,063."}])
    cli("run", "cases.csv", "--judge", "chat", expect=3)
    asked = re.findall(r"(?m)^(\w+) asks: (.+)", Path("cases.questions.txt").read_text("utf-8"))
    lines = [f"{key} | {reply if 'formula' in text else 'pass | Fine. |'}" for key, text in asked]
    Path("cases.reply.txt").write_text("\n".join(lines), encoding="utf-8")
    cli("run", "cases.csv", "--judge", "chat", expect=code)
    assert shown in by_id()["a"]["checks"]


def test_a_failure_that_is_only_likely_is_put_to_the_judge():
    data = "Спот CNY/RUB 11,20; фьючерс 11,48; до экспирации 73 дня.\nКонтанго в годовых?"
    subject = Subject("Фьючерс дороже спота на 2,5%. За 73 дня это даёт 12,5% годовых.", data)
    criterion = Criterion(
        "invented numbers", "must_not_have", "named check", True, invented_numbers
    )
    (by_rule,), questions = Grader().check([criterion], subject)
    assert by_rule.result == "FAIL"
    for days, result in (("365 / 73", "PASS"), ("252 / 73", "FAIL")):
        formula = f"(11.48 - 11.20) / 11.20 * {days} * 100"
        verdicts = {each.key: Verdict(True, formula=formula) for each in questions}
        assert decide(by_rule, criterion, subject, questions, verdicts).result == result


def test_a_plain_failure_is_not():
    finding = invented_numbers(Subject("BTC is at $71,000.", "BTC 67250"))
    assert finding.found and not finding.is_open
