"""Sheets as people lay them out: merged cells, formulas, filters and protection."""

import os
import pathlib

import pytest
from sheets_service import URL, fill, once

import csv_evals
from csv_evals import UserError
from csv_evals.run.init import init


def echo(question):
    return question.strip("[]")


@pytest.mark.parametrize("by_link", [False, True])
def test_a_merged_criterion_counts_in_each_row_and_a_heading_is_no_case(google, by_link):
    tab = fill(google)
    tab.insert_column(3, "must_not_have", "")
    for row, text in enumerate(["answer", "", ""], 1):
        tab.put(row, 3, text)
    tab.merge(1, 3, height=3)
    tab.grid.append(["Refunds"])
    tab.merge(4, 0, width=4)
    google.by_link = by_link and os.environ.pop("GOOGLE_SERVICE_ACCOUNT_JSON")
    report = csv_evals.run(URL, model=echo)
    assert report.counts["FAIL"] == len(report.run.results) == 3 and not report.write_failed
    assert [row[3] for row in tab.grid[1:4]] == ["answer", "", ""]


def test_merged_cells_move_with_their_rows(google):
    tab = fill(google)
    tab.set("c1", must_have="")
    tab.merge(1, 2, height=2)

    def model(text):
        if text == "[[answer 0]]":
            tab.grid.insert(1, ["new", "typed"])
            tab.merges = []
            tab.merge(2, 2, height=2)
        return echo(text)

    csv_evals.run(URL, model=model)
    assert [row["result"] for row in tab.records()] == ["", "PASS", "FAIL", "PASS"]


def test_a_merged_output_is_refused_first(google):
    tab, asked = fill(google), []
    tab.put(0, 3, "output")
    tab.merge(2, 3, height=2)
    with pytest.raises(UserError, match="D3 must be written, but it is merged"):
        csv_evals.run(URL, model=asked.append)
    assert not asked


@pytest.mark.parametrize("text", ["#REF!", "#N/A", "#ИМЯ?", "Loading..."])
def test_a_broken_formula_is_no_answer_but_the_same_text_is(google, text):
    tab = google.add("cases", [["input", "must_not_have", "output"], ["Hello", '"rude"', text]])
    tab.formulas[text] = "=GPT(A2)"
    with pytest.raises(UserError, match="cases!C2: holds the spreadsheet error"):
        csv_evals.run(URL)
    tab.formulas.clear()
    assert csv_evals.run(URL).passed


@pytest.mark.parametrize("where", ["cases!A2", "prompt!A2"])
def test_a_broken_formula_is_not_sent_as_a_variable_or_in_the_prompt(google, where):
    tabs = {
        "cases": google.add("cases", [["price", "must_have"], ["#N/A", "ok"]]),
        "prompt": google.add("prompt", [["The price is {{price}}."], ["#N/A"]]),
    }
    tabs[where.partition("!")[0]].formulas["#N/A"] = '=GOOGLEFINANCE("X")'
    with pytest.raises(UserError, match=f"{where}: holds the spreadsheet error #N/A"):
        csv_evals.run(URL, model=lambda question: "ok")


def test_a_starter_can_be_put_in_a_sheet_by_an_address_without_https(google):
    google.add("Sheet1", [])
    init("support-assistant", URL.removeprefix("https://"))
    assert "cases" in [tab.title for tab in google.tabs]
    assert not pathlib.Path("docs.google.com").exists()


def test_formulas_that_give_the_same_text_are_each_kept(google):
    tab = fill(google, 2)
    tab.put(0, 3, "output")
    for row in (1, 2):
        tab.put(row, 3, "Yes")
    read = google.values_batchGet
    typed = {"valueRanges": [{"values": [["output"], ["=GPT(B2)"], ["=GPT(B3)"]]}]}
    google.values_batchGet = lambda q: typed if q["valueRenderOption"] == ["FORMULA"] else read(q)
    csv_evals.run(URL, model=echo)
    assert [row["pasted_output"][-8:] for row in tab.records()] == ["=GPT(B2)", "=GPT(B3)"]


def test_cases_with_one_input_and_no_id_are_told_apart_in_a_sort(google):
    rows = [["Brief me", name, f"pasted {name}"] for name in ("gold", "oil", "gas")]
    tab = google.add("cases", [["input", "market", "output"], *rows])
    google.add("prompt", [["{{input}} on {{market}}"]])
    once(google, "values.batchUpdate", lambda: tab.grid.insert(1, tab.grid.pop()))
    csv_evals.run(URL, model=lambda market: f"On {market}")
    for row in tab.records():
        assert row["pasted_output"] == f"pasted {row['market']}"
        assert row["output"].endswith(row["market"])


def test_filters_and_tables_reach_the_new_columns(google):
    tab = fill(google)
    area, hidden = {"endRowIndex": 4, "endColumnIndex": 3}, [{"columnIndex": 1}]
    tab.filter = {"range": area, "filterSpecs": hidden, "sortSpecs": [{"dimensionIndex": 1}]}
    elsewhere = {"filterViewId": 2, "range": {"startRowIndex": 20, "endColumnIndex": 2}}
    tab.views = [{"filterViewId": 1, "range": area}, elsewhere]
    tab.tables = [{"tableId": "t", "range": area}]
    csv_evals.run(URL, model=echo)
    for each in (tab.filter, tab.views[0], tab.tables[0]):
        assert each["range"] == area | {"endColumnIndex": len(tab.grid[0])}
    assert tab.filter["filterSpecs"] == hidden and tab.views[1] == elsewhere


@pytest.mark.parametrize("layout", ["a table", "a tall header"])
def test_results_are_coloured_where_google_refuses_other_looks(google, layout):
    tab = fill(google)
    if layout == "a table":
        tab.put(0, 3, "human_verdict")
        tab.tables = [{"tableId": "t", "range": {"endRowIndex": 4, "endColumnIndex": 4}}]
    else:
        tab.grid.insert(1, [])
        tab.merge(0, 0, height=2)
    assert csv_evals.run(URL, model=echo).passed and len(tab.rules) == 14


def test_protected_verdicts_hold_back_only_a_row_whose_verdict_must_move(google):
    tab = fill(google)
    csv_evals.run(URL, model=echo)
    column = tab.grid[0].index("human_verdict")
    tab.locks = [{"range": {"startColumnIndex": column, "endColumnIndex": column + 2}}]
    tab.set("c1", human_verdict="pass")
    assert csv_evals.run(URL, model=echo).exit_code == 0
    for _ in range(2):
        report = csv_evals.run(URL, model=lambda text: "wrong")
        assert report.counts["FAIL"] == 3 and report.write_failed
        assert "3 must be written, but it is protected" in " ".join(report.notices)
        assert [row["output"] for row in tab.records()] == ["wrong", "answer 1", "wrong"]


def test_other_tabs_of_cases_are_named(google):
    google.add("more", fill(google).grid)
    assert "Other tabs hold cases too: more" in " ".join(csv_evals.run(URL, model=echo).notices)
