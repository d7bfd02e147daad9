"""Draft cases."""

import json
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import by_id, cli, edit_sheet, question_of, read_sheet, schema_of, write_sheet
from workflows import suggest

import csv_evals
from csv_evals import UserError
from csv_evals.improve.case_index import CaseIndex
from csv_evals.improve.variants import noisy_inputs, number_formats, reordered_lines, typos
from csv_evals.records import Case
from csv_evals.sheets import open_file

MODEL = "openai:drafter"
BRIEF = "Please summarise the morning for {name}.\nPrice: 67250\nMood: cautious\nVenue: Kraken"
SUITE = [
    {"case_id": "brief", "input": BRIEF, "must_have": "67250\ncautious", "layer": "core"},
    {"case_id": "rent", "input": "What is the monthly rent?", "must_have": "rent", "desk": "=x"},
]


def drafter(request):
    data, asked = json.loads(question_of(request)), schema_of(request)["properties"]
    if "input" in asked:
        return json.dumps({"input": f"Again: {data['question']}", "judge": "Is polite\nregex: ("})
    if "groups" in asked:
        return json.dumps({"groups": [{"name": "Pets", "judge": "States the pet policy"}]})
    if "cases" in data:
        return json.dumps(
            {k: "covered" if "rent" in t else "new" for k, t in data["texts"].items()}
        )
    return json.dumps({k: "Pets" if "cat" in t else "other" for k, t in data["texts"].items()})


@pytest.mark.parametrize("name", ["cases.csv", "cases.xlsx"])
def test_variants_need_no_model_keep_their_criteria_and_are_added_once(name):
    header = list(SUITE[0] | SUITE[1])
    open_file(Path(name)).create([header, *([row.get(h, "") for h in header] for row in SUITE)])
    added = suggest(name).added
    kinds = {draft["draft"] for draft in added if "brief" in draft["draft"]}
    assert kinds == {
        f"machine-made: {kind}, from brief"
        for kind in ("typos", "numbers", "reordered", "injected")
    }
    assert not suggest(name).added
    report = csv_evals.run(name, model=lambda text: text)
    assert [each.result for each in report.run.results] == ["PASS"] * (2 + len(added))
    assert {
        each.case.variables["desk"] for each in report.run.results if "rent" in each.case.id
    } == {"=x"}
    assert sum(report.counts.values()) == 2


def test_a_variant_gets_its_own_id_and_none_of_its_cases_answers():
    row = {"name": "rent", "input": "What is the monthly rent?", "expected": "1150"}
    sheet = write_sheet([row | {"output_old": "1150", "output_new": "1480"}])
    added = suggest(sheet).added
    _, *drafts = read_sheet(sheet)
    assert [draft["name"] for draft in drafts] == [draft["case_id"] for draft in added] != []
    assert {(d["expected"], d["output_old"], d["output_new"]) for d in drafts} == {("1150", "", "")}
    assert not suggest(sheet).added


def test_a_variant_keeps_criteria_in_promptfoos_columns():
    sheet = write_sheet([{"input": "What is the monthly rent?", "__expected": "icontains: rent"}])
    assert suggest(sheet).added
    assert {row["__expected"] for row in read_sheet(sheet)} == {"icontains: rent"}


def test_a_complaints_draft_keeps_the_data_that_the_question_needs(service):
    service.script = drafter
    Path("cases.prompt.md").write_text("{{ticker}}: {{input}}", encoding="utf-8")
    Path("attachments").mkdir()
    Path("attachments/quotes.txt").write_text("Last 309.10", encoding="utf-8")
    data = {"ticker": "SBER", "context": "Closed", "attachment": "quotes.txt"}
    review = {"output": "312", "human_verdict": "fail", "human_note": "Wrong price"}
    sheet = write_sheet([{"input": "Price?", "owner": "Ann"} | data | review])
    suggest(sheet, kinds=["complaints"], model=MODEL)
    _, draft = read_sheet(sheet)
    assert draft.items() >= (data | {"input": "Again: Price?", "owner": ""}).items()


def test_a_draft_counts_in_no_gate_until_it_is_accepted():
    sheet = write_sheet(SUITE)
    (name,) = json.loads(cli("suggest", sheet, "--size", 1, "--json", expect=0).stdout)["added"]
    originals = {row["input"] for row in SUITE}

    def brittle(text):
        return text if text in originals else "What?"

    assert csv_evals.run(sheet, model=brittle).passed
    edit_sheet(sheet, name, draft="")
    assert not csv_evals.run(sheet, model=brittle).passed
    assert not any(name in draft["draft"] for draft in suggest(sheet).added)


def test_the_seed_decides():
    def inputs(seed, out):
        return [draft["input"] for draft in suggest(write_sheet(SUITE), seed=seed, out=out).added]

    assert inputs(1, "a.csv") == inputs(1, "b.csv") != inputs(2, "c.csv")
    assert len(read_sheet("cases.csv")) == 2


def test_another_seed_repeats_no_input():
    sheet = write_sheet(SUITE)
    for seed in range(4):
        suggest(sheet, seed=seed)
    inputs = [row["input"] for row in read_sheet(sheet)]
    assert len(inputs) == len(set(inputs))


@pytest.mark.parametrize(
    ("text", "criteria", "noisy"),
    [
        ("BTC 67250, up 1200.5%", "67250", "BTC 67,250, up 1,200.5%"),
        ("It was $1,150.", "", "It was $1150."),
        ("Цена 67250.5, курс 1.0850 руб", "", "Цена 67 250,5, курс 1,0850 руб"),
        ("Order 48213 of 2027-01-05, in 2026, at 10:30", "", None),
        ("Цена 1,085 или 1.085 руб", "", None),
        ("BTC 67250", '"67250"', None),
        ("BTC 67250", r"regex: \d{5}", None),
        ("price,67250,100", "", None),
        ("Цена 67 250 руб", "", None),
    ],
)
def test_only_amounts_are_respelt(text, criteria, noisy):
    assert number_formats(text, criteria, Random(0)) == (noisy or text)


@pytest.mark.parametrize(
    "text",
    [
        "Ask Maria for thirty refunds by tomorrow",
        'Say "kindly leave" at https://example.com/flats',
        "Дай пятьсот тысяч до пятого января",
    ],
)
def test_typos_spare_names_amounts_quotes_and_the_words_of_criteria(text):
    assert typos(text, "refund", Random(0)) == text


@pytest.mark.parametrize(
    ("text", "criteria"),
    [
        ("User: hi\nBot: hello", ""),
        ("Day 1: 5\nDay 2: 7", ""),
        ("BTC: 5\nETH: 7\nExplain the first", ""),
        ("BTC: 5\nETH: 7", "Keeps their order"),
        ("It rose.\nIt fell.", ""),
    ],
)
def test_lines_whose_order_matters_stay(text, criteria):
    assert reordered_lines(text, criteria, Random(0)) == text


@pytest.mark.parametrize("text", ["", " ", '{"price": 67250}', "Proofread this little letter"])
def test_some_inputs_have_no_variant(text):
    assert noisy_inputs(Case("a", text), 0) == {}


PIECES = ["price ", "цена ", "$", "1,150", "67250", ".5", " ", "\n", "Mood: ", "little ", "0", "%"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers())
def test_noise_never_changes_a_digit(text, seed):
    for noisy in noisy_inputs(Case("a", text), seed).values():
        assert sorted(filter(str.isdigit, noisy)) == sorted(filter(str.isdigit, text))


def week():
    rows = [{"case_id": f"rent{n}", "input": f"rent of flat {n}?"} for n in range(3)]
    rows += [{"case_id": f"cat{n}", "input": f"=my cat {n}?"} for n in range(4)]
    rows += [
        {"case_id": "same", "input": "what is the monthly  rent?", "feedback": "1"},
        {
            "case_id": "low",
            "input": "rent again",
            "feedback": "2",
            "history": "System: Old.\nUser: Hi",
        },
        {"case_id": "noted", "input": "a lift?", "human_verdict": "fail", "human_note": "rude"},
    ]
    rows[0] |= {"feedback": "1", "human_verdict": "pass"}
    return write_sheet([{**row, "output": "No."} for row in rows], "week.csv")


def test_complaints_and_gaps_come_from_real_conversations(service):
    service.script = drafter
    sheet = write_sheet(SUITE)
    shown = cli("suggest", sheet, "--from", week(), "--model", MODEL, "--json", expect=0)
    found = json.loads(shown.stdout)
    assert (found["drift"], found["topics"]) == (0.5, {"Pets": 4, "other": 1})
    assert "Drift: 50%" in shown.stderr
    drafts = [by_id(sheet)[name] for name in found["added"]]
    assert [(d["history"], d["input"], d["judge"]) for d in drafts] == [
        ("", "a lift?", "Is polite regex: ("),
        ("User: Hi", "rent again", "Is polite regex: ("),
        ("", "'\xa0=my cat 0?", "States the pet policy"),
        ("", "'\xa0=my cat 1?", "States the pet policy"),
    ]
    assert drafts[0]["draft"] == "machine-made: from noted, note: rude"
    paid, again = len(service.requests), suggest(sheet, "week.csv", model=MODEL)
    assert (again.added, again.drift.rate.passed, len(service.requests)) == ([], 5, paid)
    assert csv_evals.run(sheet, model=lambda text: text).passed


def test_a_conversation_that_was_added_with_no_criteria_gets_its_judge_line(service):
    service.script = drafter
    sheet = write_sheet([*SUITE, {"case_id": "added", "input": "a lift?"}])
    added = suggest(sheet, week(), ["complaints"], MODEL).added
    assert (added[0]["input"], added[0]["judge"]) == ("a lift?", "Is polite regex: (")


def test_a_note_in_the_suite_gives_a_sibling_case(service):
    service.script = drafter
    sheet = write_sheet([SUITE[1] | {"output": "No.", "human_note": "rude"}])
    (draft,) = suggest(sheet, kinds=["complaints"], model=MODEL).added
    assert draft["input"] == "Again: What is the monthly rent?"
    assert not suggest(sheet, kinds=["complaints"], model=MODEL).added


def test_questions_that_the_model_did_not_sort_are_no_drift(service):
    service.script = lambda request: "I would rather not."
    found = suggest(write_sheet(SUITE), week(), model=MODEL)
    assert (found.added, found.to_json()["drift"]) == ([], None) and found.errors


def test_what_is_missing_is_named():
    sheet = write_sheet(SUITE)
    with pytest.raises(UserError, match="--from"):
        suggest(sheet, kinds=["gaps"])
    with pytest.raises(UserError, match="needs a model"):
        suggest(sheet, week())
    with pytest.raises(UserError, match="Did you mean variants"):
        suggest(sheet, kinds=["variant"])


@pytest.mark.parametrize("size", [400, 4000])
def test_the_model_is_shown_the_nearest_cases_of_a_large_suite(size):
    near = ["Where can I keep my bicycle?", "Можно ли держать велосипеды на балконе?"]
    index = CaseIndex([*(f"Where is my order {n}?" for n in range(size)), *near])
    shown = index.nearest(["where can i keep bicycles", "можно держать велосипед?", "My order 77?"])
    assert {*near, "Where is my order 77?"} <= set(shown) and len(shown) <= 150
