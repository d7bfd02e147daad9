"""The store gives back what it was given, and passes over what is damaged."""

from contextlib import closing

import pytest

from csv_evals.records import Answer, Attempt, Case, CaseResult, Result, ToolCall
from csv_evals.store import scratch_store
from csv_evals.store.answers import save_answer
from csv_evals.store.authoring import load_calibrations
from csv_evals.store.records import load_results, save_results
from csv_evals.store.spending import begin_spending, spent_since


@pytest.fixture
def store():
    with closing(scratch_store()) as empty:
        yield empty


@pytest.mark.parametrize("value", ["a note", ["a", "list"]])
def test_a_tools_arguments_are_not_taken_for_a_shared_text(store, value):
    answer = Answer("long " * 1000, tool_calls=(ToolCall("save_xml", {"$text": value}),))
    result = CaseResult(Case("a"), (Attempt(answer, Result.PASS, ""),))
    assert load_results(store, save_results(store, [result])) == (result,)


def test_a_damaged_calibration_is_passed_over(store):
    store.execute("INSERT INTO calibrations VALUES ('judge', 'polite', x'7b22')")
    assert load_calibrations(store, "judge") == {}


def test_a_killed_run_is_charged_for_the_answers_that_can_be_read(store):
    begin_spending(store, "sheet")
    save_answer(store, "one", Answer(cost=0.25))
    save_answer(store, "two", Answer(cost=0.5))
    store.execute("UPDATE answers SET answer = x'7b22' WHERE request = 'two'")
    assert spent_since(store, "sheet", 0) == 0.25
