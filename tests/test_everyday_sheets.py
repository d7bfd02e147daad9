"""Sheets as engineers bring them: other names for answers, and prompts side by side."""

from pathlib import Path

import openpyxl
import pytest
from support import read_sheet, write_sheet

import csv_evals

MODEL = "openai:gpt-6-luna"


def workbook(*prompts):
    book = openpyxl.Workbook()
    book.active.append(["input", "must_have"])
    book.active.append(["[[yes]]", '"yes"'])
    book.create_sheet("prompt").append(prompts)
    book.save("cases.xlsx")
    return "cases.xlsx"


@pytest.mark.parametrize("header", ["prediction", "Generated Answer", "actual", "Ответ бота"])
def test_a_column_of_predictions_is_graded(header):
    rows = [{"input": said, "expected": "spam", header: said} for said in ("spam", "invoice")]
    for sheet in (write_sheet(rows), "cases.results.csv"):
        csv_evals.run(sheet)
        found = [(row[header], row["result"]) for row in read_sheet()]
        assert found == [("spam", "PASS"), ("invoice", "FAIL")]


def test_predictions_stay_the_users_beside_a_model_or_in_the_prompt(service):
    sheet = write_sheet([{"input": "[[spam]]", "expected": "spam", "prediction": "invoice"}])
    Path("is.md").write_text("Is {{prediction}} right?", encoding="utf-8")
    assert csv_evals.run(sheet, prompt="is.md").counts["REVIEW"] == 1
    assert csv_evals.run(sheet, model=MODEL).passed
    assert read_sheet()[0]["prediction"] == "invoice"


def test_a_prompt_column_that_is_not_run_is_named(service):
    report = csv_evals.run(workbook("Answer {{input}}", "Be kind."), model=MODEL)
    assert len(service.requests) == 1
    assert any("Not run, in the prompt tab: column B" in each for each in report.notices)


def test_a_single_run_leaves_no_stale_versions_tab(service):
    csv_evals.run(workbook("Be brief.", "Be kind."), model=MODEL, in_place=True)
    Path("one.md").write_text("Be long.", encoding="utf-8")
    csv_evals.run("cases.xlsx", model=MODEL, prompt="one.md", in_place=True)
    rows = [row for row in openpyxl.load_workbook("cases.xlsx")["versions"].values if any(row)]
    assert len(rows) == 1 and "one version" in rows[0][0]


def test_a_criterion_of_both_the_star_row_and_its_own_counts_once():
    rows = [
        {"case_id": "*", "must_have": "risk", "must_not_have": "stop"},
        {"case_id": "a", "must_have": "risk\nstop", "output": "Fine."},
    ]
    (result,) = csv_evals.run(write_sheet(rows)).results
    checked = [(each.column, each.criterion) for each in result.attempts[0].outcomes]
    assert checked == [("must_have", "risk"), ("must_not_have", "stop"), ("must_have", "stop")]


def test_two_readings_of_one_text_are_both_checked():
    rows = [
        {"case_id": "*", "must_not_have": "links"},
        {"case_id": "a", "must_not_have": "words: links", "output": "See https://example.com"},
    ]
    assert csv_evals.run(write_sheet(rows)).results[0].result == "FAIL"
