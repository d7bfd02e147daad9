import os
from pathlib import Path

import pytest
from support import by_id, write_sheet

import csv_evals
from csv_evals.settings import load_settings, settings_in_tab


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def test_flags_beat_the_stage_the_sheets_file_and_the_folders():
    write("csv-evals.toml", 'repeats = 2\ntimeout = 9\njudge = "openai:far"\nparams = { a = 1 }')
    write("s/cases.toml", 'repeats = 3\nprompt = "p.md"\n[stages.fast]\njudge = false\nrepeats = 4')
    source = Path("s/cases.csv")
    plain = load_settings(source, {"params": {"b": 2}})
    assert (plain.repeats, plain.timeout, plain.judge) == (3, 9, "openai:far")
    assert (plain.params, Path(plain.prompt[0])) == ({"a": 1, "b": 2}, Path("s/p.md"))
    fast = load_settings(source, {"stage": "fast", "repeats": 5})
    assert (fast.repeats, fast.judge) == (5, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model = gpt", "not valid TOML"),
        ('modle = "x"', "Did you mean model"),
        ("repeats = 0", "repeats"),
        ("stages = 1", "stages"),
        ("prompt = 1", "prompt"),
        ("[stages.fast]\nlayer = ['core']", "Did you mean layers"),
    ],
)
def test_a_mistake_names_its_file(text, message):
    write("cases.toml", text)
    with pytest.raises(csv_evals.UserError, match=rf"(?s)cases\.toml: .*{message}"):
        load_settings(Path("cases.csv"), {})


@pytest.mark.parametrize("value", ["python:app.py:f", "command:rm", "bot:mine", "openai:a --x"])
def test_a_sheet_cannot_name_a_program(value):
    with pytest.raises(csv_evals.UserError, match="not allowed"):
        settings_in_tab([["Model", value]], "tab")


def test_a_sheet_chooses_only_models_and_repeats():
    rows = [["database", "x.db"], ["prompt", ".env"], ["Модель", "openai:a"], ["repeats", "2"]]
    assert settings_in_tab(rows, "tab").keys() == {"model", "repeats"}


def test_a_key_comes_from_dot_env_and_picks_no_model(service):
    del os.environ["OPENAI_API_KEY"]
    write(".env", "\ufeffOPENAI_API_KEY=from-file\n")
    csv_evals.run(write_sheet([{"case_id": "a", "input": "q", "must_have": "q"}]))
    assert (by_id()["a"]["result"], service.requests) == ("REVIEW", [])
    assert csv_evals.run("cases.csv", model="gpt-x").passed
    assert os.environ["OPENAI_API_KEY"] == "from-file"
    kept = [*Path(".csv-evals").iterdir(), Path("cases.results.csv")]
    assert not any(b"from-file" in path.read_bytes() for path in kept)


def test_pasted_grades_the_sheet_although_the_settings_name_a_model(service):
    write("cases.toml", 'model = "openai:a"')
    write_sheet([{"input": "q", "output": "mine", "must_have": "mine"}])
    assert csv_evals.run("cases.csv", pasted=True).passed
    assert not service.requests


def test_a_corrected_dot_env_replaces_its_own_values_only(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "outside")
    write(".env", "OPENAI_API_KEY=wrong\nXAI_API_KEY=removed\nGROQ_API_KEY=a\n")
    write("s/.env", "GEMINI_API_KEY=kept\n")
    load_settings(Path("s/cases.csv"), {})
    write(".env", "OPENAI_API_KEY=right\nGROQ_API_KEY=b\n")
    load_settings(Path("s/cases.csv"), {})
    keys = [os.environ.get(f"{name}_API_KEY") for name in ("OPENAI", "XAI", "GROQ", "GEMINI")]
    assert keys == ["right", None, "outside", "kept"]


@pytest.mark.parametrize(
    ("written", "read"),
    [("main.results.csv", "evals/main.results.csv"), ("20270102-0930-ab12", "20270102-0930-ab12")],
)
def test_a_baselines_file_is_found_from_the_settings_folder(written, read):
    Path("evals").mkdir()
    Path("evals/cases.toml").write_text(f'baseline = "{written}"', encoding="utf-8")
    assert Path(load_settings(Path("evals/cases.csv"), {}).baseline) == Path(read)


def test_a_wrong_number_of_repeats_says_what_to_write():
    with pytest.raises(csv_evals.UserError, match=r'(?s)"repeats" is wrong.*from 1 to 100'):
        load_settings(None, {"repeats": 0})
