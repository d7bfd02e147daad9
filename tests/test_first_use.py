"""What a newcomer types, and the slips that they make."""

import re
from pathlib import Path

import pytest
from support import cli, write_sheet
from typer.testing import CliRunner
from workflows import FOR_TEAMS, SUITES, init

import csv_evals
from csv_evals.commands import COMMANDS, build_app
from csv_evals.settings import load_settings

MODELS = ("--model", "openai:gpt-6-luna", "--judge", "openai:gpt-6.2-sol")


def test_help_fits_a_screen_with_a_line_for_each_command(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli("--help", expect=0).stdout.splitlines()
    assert len(lines) <= 31
    assert [line for line in lines if line.startswith("   ")] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_usage_line_has_no_doubled_marks(name):
    usage = re.search("Usage:.*", CliRunner().invoke(build_app([name]), [name, "--help"]).output)
    assert not re.search(r"\[\[|(\.\.\.|…)\}", usage[0])


def test_init_alone_lists_the_templates():
    text = cli("init", expect=2).text
    assert all(name in text for name in (*SUITES, *FOR_TEAMS))
    assert not Path("market_brief.csv").exists()


@pytest.mark.parametrize("template", ["market-brief", "text-to-sql"])
@pytest.mark.parametrize("name", ["мои кейсы.xlsx", "evals/mine.v2.csv"])
def test_init_takes_a_file_name(template, name):
    assert Path(init(template, name)[0]) == Path(name)
    report = csv_evals.run(name, model=lambda text: "SELECT 1", layers=["core"])
    assert report.counts["FAIL"]
    assert Path(report.run.prompt.source) == Path(name).with_suffix(".prompt.md")


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_what_is_added_at_the_end_of_the_starter_settings_applies(lang):
    sheet = Path(init("market-brief", ".", lang)[0])
    with sheet.with_suffix(".toml").open("a", encoding="utf-8") as file:
        file.write('model = "openai:mine"\n[stages.mine]\nrepeats = 7\n')
    assert load_settings(sheet, {}).model == ("openai:mine",)
    assert load_settings(sheet, {"stage": "mine"}).repeats == 7


def test_a_russian_starter_has_the_separator_that_russian_excel_splits_on():
    sheet = Path(init("market-brief", ".", "ru")[0])
    assert sheet.read_bytes().startswith("\ufeffcase_id;input;".encode())


@pytest.mark.parametrize("own", ["", "repeats = 2\n", "repeats = 2\n[stages.full]\nrepeats = 9"])
def test_the_workflow_brings_the_stages_that_are_missing(own):
    sheet = Path(init("market-brief", "evals")[0])
    assert "stages" not in sheet.with_suffix(".toml").read_text("utf-8")
    if own:
        Path("csv-evals.toml").write_text(own, "utf-8")
    init("github-actions", ".")
    fast, full = (load_settings(sheet, {"stage": name}) for name in ("fast", "full"))
    assert fast.layers == ("core",) and (fast.repeats == 2) == bool(own)
    assert full.repeats == (9 if "9" in own else 3)


def test_a_forgotten_model_is_the_next_step():
    sheet = init("market-brief", ".")[0]
    assert "Next:     add --model" in cli("run", sheet, expect=3).text


def test_a_run_from_the_store_is_not_of_unknown_cost(service):
    sheet = init("market-brief", ".")[0]
    assert "Cost:     $" in cli("run", sheet, *MODELS, expect=1).text
    cli("run", sheet, *MODELS, expect=1)
    old, new = re.findall(r"\$\S+", cli("compare", expect=0).text)
    assert old == new != "$0.00"


def test_a_run_of_pasted_answers_loads_nothing_that_asks_a_model(monkeypatch):
    write_sheet([{"case_id": "a", "input": "q", "output": "x", "must_have": "x"}])
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    lines = cli("run", "cases.csv", "--only", "a", "--json", expect=0).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded
    assert not loaded & {"pydantic", "csv_evals.llm.direct", "csv_evals.llm.batch"}


@pytest.mark.parametrize(
    ("words", "said"),
    [("run", "Missing argument"), ("merge a.csv", "--out"), ("run a.csv --repeats x", "integer")],
)
def test_a_missing_or_wrong_option_is_refused(words, said):
    assert said in cli(*words.split(), expect=2).text
