"""Any number of versions side by side: models, prompts and pasted columns."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from support import Reply, by_id, cli, edit_sheet, question_of, read_sheet, write_sheet
from workflows import check, load_report, merge

from csv_evals import run
from csv_evals.reports.junit import render_junit
from csv_evals.reports.markdown import render_markdown

CASES = [{"case_id": name, "input": name, "must_have": "fine"} for name in ("a", "b", "c")]
MODELS = ["openai:first", "openai:middle", "openai:last"]
NO_REGRESSION = "regression_count <= 0"
PRICES = {model: {"input": 1, "output": 10} for model in MODELS}


@pytest.fixture
def models(service):
    """Only the middle one gets a case wrong."""

    def answer(request):
        is_wrong = (request["model"], question_of(request)) == ("middle", "b")
        return "wrong" if is_wrong else f"fine, says {request['model']}"

    service.script = answer
    return service


def workbook(**tabs):
    book = openpyxl.Workbook()
    for row in [list(CASES[0]), *(list(case.values()) for case in CASES)]:
        book.active.append(row)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    book.save("cases.xlsx")
    return "cases.xlsx"


def test_a_regression_in_any_version_is_named_and_fails_the_gate(models):
    flags = [part for model in MODELS for part in ("--model", model)]
    done = cli("run", write_sheet(CASES), *flags, "--gate", NO_REGRESSION, "--json", expect=1)
    assert done.stderr.startswith("Regressed (openai:middle): b")
    found = json.loads(done.stdout)
    assert [(v["model"], v["regressed"]) for v in found["versions"]] == [
        ("openai:first", []),
        ("openai:middle", ["b"]),
        ("openai:last", []),
    ]
    assert found["metrics"]["regression_count"] == 1
    row = by_id()["b"]
    assert (row["baseline_output"], row["output"]) == ("fine, says first", "fine, says last")
    assert row["eval_output [openai:middle]"] == "wrong"
    assert row["eval_reason [openai:middle]"].startswith("REGRESSED")
    assert json.loads(cli("compare", "--json", expect=1).stdout)["regressed"] == ["b"]


def test_every_version_but_the_baseline_must_clear_the_gates(models):
    [gate] = run(write_sheet(CASES), model=MODELS).gates
    assert (gate.state, gate.version) == ("failed", "openai:middle")
    assert run("cases.csv", model=MODELS[1:]).passed


def test_a_baseline_that_is_named_holds_for_the_first_version_too(models):
    run(write_sheet(CASES), model=MODELS[0], out="old.csv")
    report = run("cases.csv", model=MODELS[1:], baseline="old.csv", gates=NO_REGRESSION)
    assert (report.exit_code, list(report.regressions)) == (1, ["openai:middle"])


def test_later_reports_have_every_version_even_with_no_store(models):
    run(write_sheet(CASES), model=MODELS, gates=NO_REGRESSION)
    stored = load_report()
    shutil.rmtree(".csv-evals")
    for report in (stored, load_report("cases.results.csv")):
        assert (report.exit_code, list(report.by_version)) == (1, MODELS)
        assert report.regressions["openai:middle"][0].shown.output == "wrong"
        assert "| b | PASS | REGRESSED | PASS |" in render_markdown(report)
        assert 'failures="1"' in render_junit(report)


def test_shards_keep_their_versions(models):
    for part in (1, 2):
        options = {"shard": f"{part}/2", "out": f"{part}.csv", "gates": NO_REGRESSION}
        run(write_sheet(CASES), model=MODELS, **options)
    shutil.rmtree(".csv-evals")
    report = merge(["1.csv", "2.csv"], "all.csv")
    assert (report.exit_code, report.regressed_ids) == (1, ["b"])
    assert by_id("all.csv")["b"]["eval_result [openai:middle]"] == "FAIL"


def test_every_model_runs_with_every_prompt(models):
    for name in ("old", "new"):
        Path(f"{name}.md").write_text(f"Be {name}.", encoding="utf-8")
    report = run(write_sheet(CASES), model=MODELS[:2], prompt=["old.md", "new.md"])
    names = [f"{model} · {name}.md" for model in MODELS[:2] for name in ("old", "new")]
    assert (list(report.by_version), len(models.requests)) == (names, 12)


@pytest.mark.parametrize("keeps_store", [True, False])
@pytest.mark.parametrize("sheet", ["cases.results.csv", "cases.csv"])
def test_every_version_takes_verdicts(models, sheet, keeps_store):
    def results():
        if not keeps_store:
            shutil.rmtree(".csv-evals")
        read = load_report(sheet)
        ran = run("cases.csv", model=MODELS, in_place=sheet == "cases.csv")
        assert ran.notices == []
        words = [
            " ".join("".join(r.result[0] for r in version.results) for version in each.versions)
            for each in (read, ran)
        ]
        assert words[0] == words[1]
        return words[0]

    run(write_sheet(CASES), model=MODELS, in_place=sheet == "cases.csv")
    first, middle = "eval_verdict [openai:first]", "eval_verdict [openai:middle]"
    edit_sheet(sheet, "a", **{first: "fail", "eval_note [openai:first]": "Rude"})
    edit_sheet(sheet, "b", **{middle: "pass"})
    assert results() == results() == "FPP PPP PPP"
    row = by_id(sheet)["a"]
    assert (row[first], row["eval_note [openai:first]"]) == ("fail", "Rude")
    assert (row["human_verdict"], row.get("earlier_reviews", "")) == ("", "")
    edit_sheet(sheet, "b", **{middle: ""})
    assert results() == results() == "FPP PFP PPP"

    # The verdict belongs to the answer, whichever column that is in.
    run("cases.csv", model=MODELS[0], in_place=sheet == "cases.csv")
    row = by_id(sheet)["a"]
    assert (row["result"], row["human_note"], row.get(first, "")) == ("FAIL", "Rude", "")


def test_a_verdict_does_not_pass_to_a_versions_next_answer(models):
    run(write_sheet(CASES), model=MODELS)
    edit_sheet("cases.results.csv", "b", **{"eval_verdict [openai:middle]": "pass"})
    models.script = lambda request: "wrong again" if request["model"] == "middle" else "fine"
    report = run("cases.csv", model=MODELS, cache=False)
    assert report.versions[1].results[1].result == "FAIL"
    row = by_id()["b"]
    assert row["eval_verdict [openai:middle]"] == ""
    assert 'pass (on "wrong")' in row["earlier_reviews"]


def test_a_pasted_version_takes_a_verdict_in_a_workbook():
    cases = [case | {"output_old": "good", "output_new": "poor"} for case in CASES]
    assert run(write_sheet(cases), out="r.xlsx").regressed_ids == []
    book = openpyxl.load_workbook("r.xlsx")
    tab = book.worksheets[0]
    [column] = (cell.column for cell in tab[1] if cell.value == "eval_verdict [output_old]")
    tab.cell(2, column, "pass")
    book.save("r.xlsx")
    report = run("cases.csv", out="r.xlsx")
    assert [each.result for each in report.versions[0].results] == ["PASS", "FAIL", "FAIL"]


def test_our_version_columns_are_cleared_and_what_is_typed_in_them_is_kept(models):
    run(write_sheet(CASES), model=MODELS, in_place=True)
    edit_sheet("cases.csv", "a", **{"eval_reason [openai:middle]": "ask Ann"})
    report = run("cases.csv", model=MODELS[0])
    row = by_id("cases.csv")["a"]
    assert (row["eval_result [openai:middle]"], report.notices) == ("", [])
    assert "ask Ann" in row["earlier_reviews"]


@pytest.mark.parametrize(
    ("tab", "names", "last"),
    [
        (
            [["Be brief.", "Be kind.", "Be exact."]],
            ["prompt A", "prompt B", "prompt C"],
            "Be exact.",
        ),
        ([["old", "new"], ["Be brief.", "Be kind."]], ["old", "new"], "Be kind."),
        ([["Say {{input}}", "← edit this"]], [""], "Say {{input}}"),
    ],
)
def test_a_prompt_tab_has_one_in_each_column(models, tab, names, last):
    report = run(workbook(prompt=tab), model=MODELS[0])
    assert (list(report.by_version), report.run.prompt.text) == (names, last)


@pytest.mark.parametrize(
    "tab",
    [
        [["model", *MODELS, "the first is the baseline"]],
        [["models", ", ".join(MODELS)]],
        [["model", model] for model in MODELS],
    ],
)
def test_a_settings_tab_names_several_models_and_they_get_a_tab(models, tab):
    for _ in range(2):
        assert run(workbook(settings=tab)).notices == []
    book = openpyxl.load_workbook("cases.results.xlsx")
    rows = {row[0]: row[1:] for row in book["versions"].values}
    assert rows["Version"][:3] == tuple(MODELS)
    assert rows["Passed"][:3] == ("3/3 (100%)", "2/3 (67%)", "3/3 (100%)")
    assert rows["b"][1].startswith("REGRESSED") and rows["b"][4] == "wrong"


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    "answers",
    [
        {"output_old": "fine", "output_new": "wrong"},
        {"Ответ старый": "fine", "Ответ новый": "wrong"},
        {"output": "fine", "output_new": "wrong"},
        {"output": "wrong", "old answer": "fine"},
        {"output_short": "fine", "output_long": "fine too", "output_formal": "wrong"},
    ],
)
def test_pasted_columns_are_versions_and_stay_as_they_are(answers, in_place):
    results = write_sheet([CASES[0] | answers]) if in_place else "cases.results.csv"
    write_sheet([CASES[0] | answers])
    assert not check("cases.csv").notes
    for _ in range(2):
        report = run("cases.csv", in_place=in_place, gates=NO_REGRESSION)
        assert (len(report.versions), report.exit_code, report.notices) == (len(answers), 1, [])
        [row] = read_sheet(results)
        assert {name: row[name] for name in answers} == answers
        assert (row["vs_baseline"], row["baseline_output"]) == ("REGRESSED", "fine")
    assert load_report(results).run.results[0].shown.output == "wrong"
    edit_sheet(results, "a", human_verdict="pass")
    assert run("cases.csv", in_place=in_place).passed


@pytest.mark.parametrize(
    "own",
    [
        {"answer_a": "x", "answer_b": "y"},
        {"output_format": "text", "response_time": "3"},
        {"output_old": "fine", "must_have": "{{output_old}}"},
    ],
)
def test_other_columns_are_not_versions(own):
    report = run(write_sheet([CASES[0] | {"output": "fine"} | own]))
    assert (report.versions, report.passed) == ((), True)


def test_a_regressed_row_shows_its_earlier_answer(models):
    run(write_sheet(CASES), model=MODELS[0])
    assert "baseline_output" not in by_id()["b"]
    run("cases.csv", model=MODELS[1])
    assert [row["baseline_output"] for row in read_sheet()] == ["", "fine, says first", ""]


@pytest.mark.parametrize(
    ("gate", "prices", "exit_code"),
    [
        ("cost_usd <= 0.01", PRICES, 0),
        ("cost_usd <= $0.005", PRICES, 1),
        ("cost_usd <= 100", {}, 3),
        ("latency_p95 < 60s", {}, 0),
        ("latency_p95 <= 0", {}, 1),
    ],
)
def test_cost_and_latency_gates_say_the_same_of_reused_answers(models, gate, prices, exit_code):
    for _ in range(2):
        report = run(write_sheet(CASES), model=MODELS[0], gates=gate, prices=prices)
        assert report.exit_code == exit_code
    assert len(models.requests) == 3


@pytest.mark.parametrize("gate", ["cost_usd <= 1", "latency_p95 <= 60"])
def test_an_answer_that_never_came_leaves_those_gates_open(service, gate):
    service.script = lambda request: Reply("no", status=400) if question_of(request) == "b" else "x"
    assert run(write_sheet(CASES), model=MODELS[0], gates=gate, prices=PRICES).exit_code == 3


def test_labels_get_precision_recall_and_a_matrix():
    pairs = [("buy", "buy"), ("buy", "sell"), ("sell", "sell"), ("sell", "sell")]
    rows = [{"input": n, "expected": e, "output": o} for n, (e, o) in enumerate(pairs)]
    done = cli("run", write_sheet(rows), "--json", expect=1)
    assert json.loads(done.stdout)["labels"]["matrix"]["buy"] == {"buy": 1, "sell": 1, "": 0}
    assert "1. buy 2 100% 50%" in " ".join(done.stderr.split())
    assert "| sell | 2 | 67% | 100% |" in render_markdown(load_report())


def test_a_verdict_that_moves_beside_its_version_says_where(models):
    run(write_sheet(CASES), model=MODELS[1])
    edit_sheet("cases.results.csv", "b", human_verdict="pass")
    report = run("cases.csv", model=MODELS[1:])
    assert by_id()["b"]["eval_verdict [openai:middle]"] == "pass"
    assert report.notices == ["Reviews moved to the columns of the version that they are of: b."]
