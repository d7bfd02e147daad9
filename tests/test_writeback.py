"""Nothing that a person typed is lost, and no old result passes for a new one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from support import Reply, by_id, edit_sheet, read_sheet, write_sheet

from csv_evals import UserError, run

RESULTS = "cases.results.csv"
BOTH = pytest.mark.parametrize(("in_place", "filled"), [(False, RESULTS), (True, "cases.csv")])


def two_cases(**cells):
    return write_sheet([{"case_id": n, "input": n, "must_have": "ok"} | cells for n in "ab"])


def kept_copies():
    return list(Path().glob("cases.results.2*"))


def says(text):
    return lambda question: text


def test_the_persons_rows_and_columns_keep_their_order_and_text():
    row = {
        "Note to self": "007",
        "input": "NA",
        "result": "mine",
        "output": "1,5",
        "must_have": "x",
    }
    run(write_sheet([row]))
    (filled,) = read_sheet()
    assert dict(list(filled.items())[:5]) == row
    assert filled["eval_result"] == "FAIL"
    run(RESULTS)
    assert read_sheet()[0].keys() == filled.keys()
    assert read_sheet()[0]["result"] == "mine"


@pytest.mark.parametrize("options", [{"in_place": True}, {"out": "./cases.csv"}])
def test_filling_in_place(options):
    run(two_cases(), model=says("ok"), **options)
    assert [(r["must_have"], r["result"]) for r in read_sheet("cases.csv")] == [("ok", "PASS")] * 2
    assert not Path(RESULTS).exists()


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "deep/out.json"])
def test_any_kind_of_results_file_can_be_written_twice_and_graded_again(out):
    for _ in range(2):
        assert not run(two_cases(), model=says("=ok"), out=out).notices
    assert run(out).passed
    if out.endswith("json"):
        assert json.loads(Path(out).read_bytes())[0]["output"] == "=ok"


@BOTH
def test_a_pasted_answer_moves_aside_once(in_place, filled):
    two_cases(output="mine")
    for text in ("first", "second"):
        run("cases.csv", model=says(text), in_place=in_place)
    assert (by_id(filled)["a"]["output"], by_id(filled)["a"]["pasted_output"]) == ("second", "mine")


def test_an_answer_pasted_over_the_runners_is_kept_with_the_earlier_one():
    run(two_cases(output="mine"), model=says("ok"), in_place=True)
    edit_sheet("cases.csv", "a", output="mine again")
    run("cases.csv", model=says("ok"))
    assert by_id("cases.csv")["a"]["pasted_output"].split("\n\n---\n") == ["mine", "mine again"]


@BOTH
def test_a_verdict_stands_for_its_answer_and_no_other(in_place, filled):
    run(two_cases(), model=says("ok"), in_place=in_place)
    edit_sheet(filled, "a", human_verdict="нет", human_note="Too curt")
    for _ in range(2):
        assert not run("cases.csv", model=says("ok")).passed
        row = by_id(filled)["a"]
        assert (row["result"], row["human_verdict"], row["human_note"]) == (
            "FAIL",
            "нет",
            "Too curt",
        )
        assert "overrules PASS" in row["reason"]
    for _ in range(2):
        assert run("cases.csv", model=says("ok then")).passed
        row = by_id(filled)["a"]
        assert (row["human_verdict"], row["human_note"]) == ("", "")
        assert row["earlier_reviews"].count("нет: Too curt") == 1
    assert not kept_copies()


@BOTH
@pytest.mark.parametrize("change", [{"must_have": "fine"}, {"input": "new"}, {"output": "worse"}])
def test_a_pass_does_not_outlive_an_edit(in_place, filled, change):
    run(two_cases(output="bad"), in_place=in_place)
    edit_sheet(filled, "a", human_verdict="✓")
    run("cases.csv")
    assert by_id(filled)["a"]["result"] == "PASS"
    edit_sheet("cases.csv", "a", **change)
    run("cases.csv")
    assert by_id(filled)["a"]["result"] == "FAIL"
    assert "✓" in by_id(filled)["a"]["earlier_reviews"]


def test_a_pass_typed_in_the_source_does_not_follow_a_new_pasted_answer():
    assert run(two_cases(output="bad", human_verdict="pass")).passed
    edit_sheet("cases.csv", "a", output="worse")
    for _ in range(2):
        run("cases.csv")
        assert [row["result"] for row in read_sheet()] == ["FAIL", "PASS"]
    edit_sheet("cases.csv", "b", human_verdict="")
    run("cases.csv")
    assert [row["result"] for row in read_sheet()] == ["FAIL", "FAIL"]


@BOTH
def test_clearing_the_cell_withdraws_a_verdict(in_place, filled):
    run(two_cases(output="ok"), in_place=in_place)
    edit_sheet(filled, "a", human_verdict="fail")
    assert not run("cases.csv").passed
    edit_sheet(filled, "a", human_verdict="")
    assert run("cases.csv").passed


@pytest.mark.parametrize("lost", [".csv-evals", RESULTS])
def test_a_verdict_survives_losing_the_store_or_the_results_file(lost):
    run(two_cases(output="ok"))
    edit_sheet(RESULTS, "a", human_verdict="fail")
    run("cases.csv")
    shutil.rmtree(lost) if Path(lost).is_dir() else Path(lost).unlink()
    run("cases.csv")
    assert (by_id()["a"]["result"], by_id()["a"]["human_verdict"]) == ("FAIL", "fail")


@pytest.mark.parametrize("options", [{"in_place": True}, {"out": "other.csv"}])
def test_a_verdict_in_the_results_file_counts_wherever_the_next_run_writes(options):
    run(two_cases(output="ok"))
    edit_sheet(RESULTS, "a", human_verdict="fail")
    assert run("cases.csv", **options).counts["FAIL"] == 1


def test_a_verdict_that_is_neither_pass_nor_fail_does_not_pass():
    run(two_cases(output="ok", human_verdict="fial"))
    assert (by_id()["a"]["result"], by_id()["a"]["human_verdict"]) == ("REVIEW", "fial")


def test_a_question_mark_for_a_verdict_needs_no_store():
    run(two_cases(output="ok"))
    edit_sheet(RESULTS, "a", human_verdict="?", human_note="ask Ann")
    run("cases.csv")
    shutil.rmtree(".csv-evals")
    run("cases.csv")
    row = by_id()["a"]
    assert (row["result"], row["human_verdict"], row["human_note"]) == ("REVIEW", "?", "ask Ann")


def test_a_json_sheet_that_is_filled_in_place_keeps_its_values():
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    case = {"case_id": 1, "history": turns, "output": "ok 2", "must_have": ["ok", "2"], "mine": 1.5}
    Path("cases.json").write_text(json.dumps([{"case_id": "# refunds"}, case]), encoding="utf-8")
    for _ in range(2):
        assert run("cases.json", in_place=True).counts["PASS"] == 1
        remark, filled = json.loads(Path("cases.json").read_bytes())
        assert remark["case_id"] == "# refunds"
        assert {name: filled[name] for name in case} == case


def test_a_results_file_that_cannot_be_made_is_refused_before_asking():
    asked = []
    with pytest.raises(UserError, match="workbooks can be made"):
        run(two_cases(), model=asked.append, out="out.xlsm")
    assert not asked


def test_the_name_of_a_prompt_in_a_cell_is_never_opened_as_a_file():
    book = openpyxl.Workbook()
    for row in (["input", "must_have"], ["Hi", "ok"]):
        book.active.append(row)
    prompts = book.create_sheet("prompt")
    for row in (["old", "notes.txt"], ["Be brief.", "Be kind."]):
        prompts.append(row)
    book.save("cases.xlsx")
    Path("notes.txt").write_text("Private notes.", encoding="utf-8")
    assert run("cases.xlsx", model=says("ok")).run.version == "notes.txt"
    again = run("cases.results.xlsx")
    assert again.run.prompt.text == "Be kind." and again.passed


def test_a_verdict_typed_before_any_answer_passes_nothing():
    assert run(two_cases(human_verdict="pass"), model=says("")).counts["FAIL"] == 2


def test_a_verdict_covers_only_the_attempt_that_was_shown(service):
    answers = iter(["bad one", "bad two"])
    service.script = lambda request: next(answers)
    write_sheet([{"case_id": "a", "input": "q", "must_have": "ok", "repeats": "2"}])
    shown = []
    for expected in ("FAIL", "FAIL", "PASS"):
        run("cases.csv", model="openai:a")
        assert by_id()["a"]["result"] == expected
        shown.append(by_id()["a"]["output"])
        edit_sheet(RESULTS, "a", human_verdict="pass")
    assert set(shown) == {"bad one", "bad two"}


def test_an_outage_loses_neither_the_last_answer_nor_its_verdict(service):
    run(two_cases(), model="openai:a")
    edit_sheet(RESULTS, "a", human_verdict="pass", human_note="Fine")
    service.script = lambda request: Reply("too long", status=413)
    run("cases.csv", model="openai:a", cache=False)
    row = by_id()["a"]
    assert (row["result"], row["output"], row["human_note"]) == ("ERROR", "a", "Fine")


@pytest.mark.parametrize(
    ("edit", "named"),
    [({"must_have": "mine"}, "C2"), ({"reason": "mine"}, "E2"), ({"input": ""}, "cell: 2.")],
)
def test_a_results_file_edited_in_another_way_is_kept(edit, named):
    run(two_cases(), model=says("ok"))
    edit_sheet(RESULTS, "a", **edit)
    before = Path(RESULTS).read_bytes()
    (notice,) = run("cases.csv", model=says("ok")).notices
    (kept,) = kept_copies()
    assert kept.read_bytes() == before
    assert kept.name in notice
    assert named in notice


def test_an_edit_is_still_kept_after_a_run_on_the_results_file_itself():
    run(two_cases(output="ok"))
    edit_sheet(RESULTS, "a", must_have="mine")
    run(RESULTS)
    run("cases.csv")
    assert by_id(kept_copies()[0])["a"]["must_have"] == "mine"


def test_editing_the_source_or_sorting_the_results_is_no_edit_of_the_results():
    write_sheet([{"case_id": "*", "must_have": "x"}, *read_sheet(two_cases(output="ok"))])
    run("cases.csv")
    write_sheet(read_sheet()[::-1], RESULTS)
    edit_sheet("cases.csv", "*", must_have="ok")
    assert run("cases.csv").passed
    assert not kept_copies()


def test_the_review_of_a_deleted_case_and_a_strangers_file_are_kept():
    run(two_cases(output="ok"))
    edit_sheet(RESULTS, "b", human_note="Mine")
    run(write_sheet(read_sheet("cases.csv")[:1]))
    assert by_id(kept_copies()[0])["b"]["human_note"] == "Mine"
    Path("notes.csv").write_text("my,own\nthing,here\n", encoding="utf-8")
    run("cases.csv", out="notes.csv")
    assert "thing" in next(Path().glob("notes.*.csv")).read_text(encoding="utf-8")


def test_text_typed_into_a_runners_cell_in_place_is_kept():
    run(two_cases(output="ok"), in_place=True)
    edit_sheet("cases.csv", "a", reason="I disagree")
    run("cases.csv")
    assert by_id("cases.csv")["a"]["earlier_reviews"] == "typed in reason: I disagree"
    assert by_id("cases.csv")["b"]["earlier_reviews"] == ""


@BOTH
def test_rows_left_out_keep_their_results_while_those_are_true(in_place, filled):
    run(two_cases(), model=says("ok"), in_place=in_place)
    assert sum(run("cases.csv", model=says("no"), only="a").counts.values()) == 1
    assert [(r["output"], r["result"]) for r in read_sheet(filled)] == [
        ("no", "FAIL"),
        ("ok", "PASS"),
    ]
    edit_sheet("cases.csv", "b", must_have="more")
    run("cases.csv", model=says("no"), only="a")
    assert by_id(filled)["b"]["result"] == "REVIEW"
    assert not kept_copies()


@pytest.mark.parametrize("beside", [True, False])
def test_old_answers_say_nothing_of_a_new_prompt(service, beside):
    prompt = Path("cases.prompt.md" if beside else "p.md")
    prompt.write_text("Be brief.", encoding="utf-8")
    service.script = says("ok")
    run(two_cases(), model="openai:a", prompt=prompt, in_place=True)
    again = run("cases.csv")
    assert (again.passed, again.run.model) == (True, "openai:a")
    prompt.write_text("Be long.", encoding="utf-8")
    for _ in range(2):
        assert run("cases.csv").counts["REVIEW"] == 2
    assert by_id("cases.csv")["a"]["output"] == "ok"
    assert len(service.requests) == 2


def test_a_results_file_uses_its_sources_settings():
    Path("cases.toml").write_text('gates = ["pass_rate >= 0"]', encoding="utf-8")
    Path("elsewhere").mkdir()
    for out in (RESULTS, "elsewhere/out.csv"):
        run(two_cases(output="bad"), out=out)
        assert run(out).passed


def test_edits_made_during_a_run_are_kept_and_get_no_old_result():
    def meddle(question):
        if question == "a":
            rows = read_sheet("cases.csv")
            rows[1]["must_have"] = "else"
            write_sheet([{"case_id": "new", "input": "n"}, *rows[::-1]])
        return "ok"

    report = run(two_cases(), model=meddle, in_place=True)
    assert [(r["case_id"], r["result"]) for r in read_sheet("cases.csv")] == [
        ("new", ""),
        ("b", ""),
        ("a", "PASS"),
    ]
    assert "Edited during the run, so not filled in: b." in report.notices


def test_a_file_that_excel_holds_open_is_left_alone():
    run(two_cases(output="ok"))
    before = Path(RESULTS).read_bytes()
    Path(f"~${RESULTS}").touch()
    report = run(two_cases(output="ok too"))
    assert Path(RESULTS).read_bytes() == before
    assert by_id(report.saved_to)["a"]["output"] == "ok too"
    assert report.passed
    assert report.saved_to in report.notices[0]


@pytest.mark.parametrize("pasted", [True, False])
def test_a_long_answer_is_checked_whole_now_and_later(pasted):
    answer = "=\x1b\ufffe " + "word " * 12_000 + "secret"
    row = {"case_id": "a", "input": "q", "must_not_have": '"secret"', "output": answer * pasted}
    first = run(write_sheet([row]), model=None if pasted else says(answer), out="out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["D2"]
    assert (cell.data_type, "secret" in cell.value, "cut" in cell.value) == ("s", False, True)
    assert first.counts["FAIL"] == run("out.xlsx").counts["FAIL"] == 1
    shutil.rmtree(".csv-evals")
    assert run("out.xlsx").counts["REVIEW"] == 1


def result_of_a(name=RESULTS):
    return by_id(name)["a"]["result"]


def test_a_verdict_typed_with_a_newly_pasted_answer_errs_towards_failing():
    run(two_cases(output="bad"), in_place=True)
    edit_sheet("cases.csv", "a", output="ok", human_verdict="fail")
    edit_sheet("cases.csv", "b", output="worse", human_verdict="pass")
    assert run("cases.csv").counts["FAIL"] == 2
    assert "pass" in by_id("cases.csv")["b"]["earlier_reviews"]
    edit_sheet("cases.csv", "b", output="bad")
    assert run("cases.csv").counts["FAIL"] == 2


@pytest.mark.parametrize(
    ("change", "result"),
    [
        ({}, "PASS"),
        ({"output": "worse"}, "FAIL"),
        ({"human_verdict": "fail"}, "FAIL"),
        ({"human_verdict": ""}, "FAIL"),
        ({"output": "worse", "human_note": "Fine too"}, "PASS"),
    ],
)
@pytest.mark.parametrize("keep_store", [True, False])
def test_the_sources_verdict_needs_no_store_to_know_its_answer(change, result, keep_store):
    run(two_cases(output="bad", human_verdict="pass"))
    edit_sheet("cases.csv", "a", **change)
    for _ in range(2):
        if not keep_store:
            shutil.rmtree(".csv-evals")
        report = run("cases.csv")
        assert result_of_a() == result
        assert any("do not count" in n for n in report.notices) == (change == {"output": "worse"})


def test_of_two_new_verdicts_that_disagree_the_fail_stands():
    run(two_cases(output="ok"))
    edit_sheet("cases.csv", "a", human_verdict="fail")
    edit_sheet(RESULTS, "a", human_verdict="pass")
    run("cases.csv")
    assert result_of_a() == "FAIL"


def test_every_dataframe_speaks_for_itself():
    import pandas

    for output, verdict, passed in (
        ("ok", "fail", False),
        ("ok 2", "fail", False),
        ("ok", "", True),
    ):
        row = {"case_id": "a", "input": "q", "must_have": "ok", "output": output}
        assert run(pandas.DataFrame([row | {"human_verdict": verdict}])).passed is passed


def test_a_verdict_counts_in_any_file_that_a_run_wrote():
    run(two_cases(output="ok"), out="monday.csv")
    Path(f"~${RESULTS}").touch()
    Path(RESULTS).touch()
    rescued = run("cases.csv").saved_to
    edit_sheet("monday.csv", "a", human_verdict="fail")
    edit_sheet(rescued, "b", human_verdict="fail")
    assert run("cases.csv", out="tuesday.csv").counts["FAIL"] == 2


@pytest.mark.parametrize("ids", [("1", "2"), ("", "")])
def test_a_verdict_follows_its_case_to_a_new_id(ids):
    rows = [{"input": "q", "output": text, "must_have": "ok"} for text in ("ok rude", "ok kind")]
    run(write_sheet([{"case_id": id} | row for id, row in zip(ids, rows, strict=True)]))
    filled = read_sheet()
    filled[0]["human_verdict"] = "fail"
    write_sheet(filled, RESULTS)
    run(write_sheet([{"case_id": id} | row for id, row in zip(ids, rows[::-1], strict=True)]))
    assert [row["result"] for row in read_sheet()] == ["PASS", "FAIL"]


def test_an_answer_pasted_into_the_results_file_survives_two_runs():
    run(two_cases(), model=says("ok"))
    edit_sheet(RESULTS, "a", output="mine")
    run(RESULTS, model=says("ok"))
    run("cases.csv", model=says("ok"))
    assert by_id(kept_copies()[0])["a"]["pasted_output"] == "mine"


@pytest.mark.parametrize(("case_id", "column"), [("*", "human_note"), ("a", "judge_score")])
def test_text_in_an_unlikely_cell_is_kept(case_id, column):
    run(write_sheet([{"case_id": "*", "must_have": "ok"}, *read_sheet(two_cases(output="ok"))]))
    edit_sheet(RESULTS, case_id, **{column: "mine"})
    run("cases.csv")
    assert by_id(kept_copies()[0])[case_id][column] == "mine"


def test_two_tabs_keep_their_own_results_and_verdicts():
    book = openpyxl.Workbook()
    for tab in (book.active, book.create_sheet("Other")):
        tab.append(["case_id", "input", "output", "must_have", "human_verdict"])
        tab.append(["a", tab.title, "ok", "ok"])
    book.save("cases.xlsx")
    filled = openpyxl.load_workbook(run("cases.xlsx").saved_to)
    filled.active["E2"] = "fail"
    filled.save("cases.results.xlsx")
    other = run("cases.xlsx", tab="Other")
    assert (other.passed, other.saved_to) == (True, "cases.Other.results.xlsx")
    assert run(other.saved_to).run.suite == other.run.suite
    book.active.title = "Renamed"
    book.save("cases.xlsx")
    assert not run("cases.xlsx").passed
    assert not kept_copies()


def test_a_model_does_not_judge_its_own_earlier_answers(service):
    run(two_cases(judge="Calm"), model="openai:a", judge=False)
    with pytest.raises(UserError, match="its own answers"):
        run(RESULTS, judge="openai:a")


def test_grading_again_remembers_the_columns_that_an_application_read():
    two_cases(quote="BTC $67,250", must_not_have="invented price")
    run("cases.csv", model=lambda text, quote: f"ok, {quote}", in_place=True)
    edit_sheet("cases.csv", "b", quote="BTC $70,000")
    run("cases.csv")
    assert [row["result"] for row in read_sheet("cases.csv")] == ["PASS", "REVIEW"]


def test_grading_again_uses_the_prompt_that_gave_the_answers(service):
    service.script = says("ok")
    for name in ("cases.prompt.md", "v2.md"):
        Path(name).write_text(name, encoding="utf-8")
    run(two_cases(), model="openai:a", prompt="v2.md")
    assert run(RESULTS).passed


def test_a_remark_row_typed_into_the_results_is_kept():
    run(two_cases(output="ok"))
    write_sheet([*read_sheet(), {"case_id": "# ask the desk"}], RESULTS)
    run("cases.csv")
    assert "# ask the desk" in by_id(kept_copies()[0])


def test_the_sheet_is_filled_although_the_store_fails_at_the_end():
    def answer(question):
        with closing(sqlite3.connect(".csv-evals/store.sqlite", timeout=30)) as store:
            refuse = "BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'no room'); END"
            store.execute(f"CREATE TRIGGER IF NOT EXISTS full {refuse}")
        return "ok"

    report = run(two_cases(), model=answer)
    assert (report.exit_code, result_of_a()) == (3, "PASS")
    assert "no room" in report.notices[-1]


def test_a_prompt_in_the_wrong_column_stops_the_run():
    book = openpyxl.Workbook()
    book.active.append(["input", "must_have"])
    book.active.append(["q", "ok"])
    book.create_sheet("prompt")["B1"] = "Be brief."
    book.save("cases.xlsx")
    with pytest.raises(UserError, match="column A"):
        run("cases.xlsx", model=says("ok"))


def test_a_number_that_a_spreadsheet_respells_is_still_the_models_answer():
    prompt = Path("cases.prompt.md")
    prompt.write_text("Be brief.", encoding="utf-8")
    run(two_cases(must_have="a number"), model=says("1.0850"), in_place=True)
    edit_sheet("cases.csv", "a", output="1.085")
    edit_sheet("cases.csv", "b", output="1.09")
    prompt.write_text("Be long.", encoding="utf-8")
    run("cases.csv")
    assert [row["result"] for row in read_sheet("cases.csv")] == ["REVIEW", "PASS"]
    run("cases.csv", model=says("2"))
    assert [row["pasted_output"] for row in read_sheet("cases.csv")] == ["", "1.09"]
