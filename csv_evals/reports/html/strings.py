"""Every word that the components show. The scripts hold none: they ask for one by `t(key)`."""

import re

from csv_evals.language import tr, tr_n

# A text, or a text for each plural category. `{name}` is filled by the script.
String = str | dict[str, str]
# A number from each of the categories that a browser's `Intl.PluralRules` can name.
PLURAL_EXAMPLES = {"one": 1, "few": 2, "many": 5, "other": 100}


def plural(one: str, many: str) -> dict[str, str]:
    """The script chooses the form by the value named `count`."""
    unfilled = {name: f"{{{name}}}" for name in re.findall(r"\{(\w+)\}", many)}
    return {form: tr_n(one, many, number, **unfilled) for form, number in PLURAL_EXAMPLES.items()}


def component_strings() -> dict[str, String]:
    return _case() | _case_list() | _summary() | _figures() | _facts()


def _case() -> dict[str, String]:
    return {
        "turn.system": tr("System prompt"),
        "turn.prompt": tr("Prompt"),
        "turn.user": tr("User"),
        "turn.assistant": tr("Assistant"),
        "turn.tool_call": tr("Tool call"),
        "turn.tool_result": tr("Tool result"),
        "turn.interim_reply": tr("Reply before the answer"),
        "turn.attachment": tr("Attachment"),
        "turn.context": tr("Retrieved context"),
        "turn.other_columns": tr("Other columns"),
        "earlier_turns": plural("{count} earlier turn", "{count} earlier turns"),
        "input": tr("Input"),
        "empty": tr("Empty"),
        "draft": tr("draft"),
        "rated": tr("rated {rating}"),
        "answer": tr("Answer"),
        "no_answer": tr("There is no answer."),
        "not_in_version": tr("This version does not have the case."),
        "other_attempts": plural("{count} other answer", "{count} other answers"),
        "thinking": tr("The model's thinking, which is not checked"),
        "as_written": tr("Show as written"),
        "picture": tr("Picture, not loaded:"),
        "before": tr("Before"),
        "now": tr("Now"),
        "version": tr("Version {number}"),
        "checks": tr("Checks"),
        "criteria": tr("Criteria"),
        "column.must_have": tr("must have"),
        "column.must_not_have": tr("must not have"),
        "column.judge": tr("for the judge"),
        "column.promptfoo": tr("expected"),
        "column.expected": tr("expected answer"),
        "judged": tr("decided by the judge"),
        "criteria_met": plural("{met} of {count} criterion met", "{met} of {count} criteria met"),
        "outcome.PASS": tr("Met"),
        "outcome.FAIL": tr("Broken"),
        "outcome.REVIEW": tr("Undecided"),
        "outcome.ERROR": tr("Not checked"),
        "open_question": tr("Open question"),
        "ask.demand": tr('Does the answer meet "{criterion}"?'),
        "ask.ban": tr('Is the answer free of this: "{criterion}"?'),
        "ask.expected": tr('Does the answer agree with "{criterion}"?'),
        "ask.anything": tr("Is this a good answer?"),
        "manual_note": tr("Question for the reviewer"),
    }


def _case_list() -> dict[str, String]:
    return {
        "cases": tr("Cases"),
        "search": tr("Search ids, tags, inputs, answers and reasons"),
        "filters": tr("Show only"),
        "filter.all": tr("All"),
        "filter.PASS": tr("Pass"),
        "filter.FAIL": tr("Fail"),
        "filter.REVIEW": tr("Review"),
        "filter.ERROR": tr("Error"),
        "filter.REGRESSED": tr("Regressed"),
        "filter.FIXED": tr("Fixed"),
        "filter.NEW": tr("New"),
        "filter.EDITED": tr("Edited"),
        "filter.UNSTABLE": tr("Unstable"),
        "filter.UNCHECKED": tr("Not run"),
        "filter.drafts": tr("Drafts"),
        "badge.REGRESSED": tr("REGRESSED"),
        "badge.FIXED": tr("FIXED"),
        "badge.NEW": tr("NEW"),
        "badge.EDITED": tr("EDITED"),
        "chosen.layer": tr("Layer: {name}"),
        "chosen.tag": tr("Tag: {name}"),
        "chosen.criterion": tr("Criterion: {name}"),
        "part_of_whole": tr("{part} of {whole}"),
        "versions_in_order": tr("Results from left to right: {versions}"),
        "no_match": tr("No case matches."),
        "show_more": tr("Show more ({count} left)"),
    }


def _summary() -> dict[str, String]:
    return {
        "verdict.PASSED": tr("Passed"),
        "verdict.FAILED": tr("Failed"),
        "verdict.UNDECIDED": tr("Undecided"),
        "verdict.INTERRUPTED": tr("Interrupted"),
        "needs_script": tr("Save this file and open it in a browser to see the whole report."),
        "chat": tr("a chat window"),
        "pasted": tr("pasted answers"),
        "pass_rate": tr("Pass rate"),
        "core": tr("Core cases"),
        "complex_score": tr("Complex score"),
        "user_rating": tr("User rating"),
        "gate.holds": tr("Gate holds: {gate}"),
        "gate.failed": tr("Gate failed: {gate}"),
        "gate.open": tr("Gate open: {gate}"),
        "default_gate": tr("every case must pass"),
        "stopped": tr("The run stopped early: {reason}"),
        "undecided": plural(
            "In {count} case a criterion that passed is in doubt, which may hide a regression.",
            "In {count} cases a criterion that passed is in doubt, which may hide a regression.",
        ),
        "changed.prompt": tr("The prompt changed."),
        "changed.model": tr("The model changed from {old} to {new}."),
        "changed.params": tr("The parameters changed from {old} to {new}."),
        "changed.judge": tr("The judge changed from {old} to {new}."),
        "compared_with": tr("Compared with {baseline}."),
        "prompt_changes": tr("What changed in the prompt"),
    }


def _figures() -> dict[str, String]:
    return {
        "side_by_side": tr("Side by side"),
        "baseline": tr("baseline"),
        "answers_cost": tr("Cost of its answers"),
        "judge_cost": tr("Cost of judging"),
        "answer_time": tr("Time to answer"),
        "median_seconds": tr("{seconds} s"),
        "p95_seconds": tr("95% within {seconds} s"),
        "rate_by.criterion": tr("Pass rate by criterion"),
        "rate_by.layer": tr("Pass rate by layer"),
        "rate_by.tag": tr("Pass rate by tag"),
        "more_rates": tr("{count} more"),
        "trend": tr("Pass rate, run by run"),
        "new_prompt": tr("new prompt"),
        "this_run": tr("This run"),
        "other_cases": tr("A hollow bar is a run of a different set of cases."),
        "labels": tr("Results by label"),
        "precision": tr("Precision"),
        "recall": tr("Recall"),
        "other_label": tr("anything else"),
        "scores_hint": tr(
            "Precision: how often the label was right when given."
            " Recall: how often it was given when expected."
        ),
        "matrix_hint": tr(
            "Each row is an expected label, and each column the label that was given."
        ),
        "labels_undecided": plural(
            "{count} undecided answer counts as anything else.",
            "{count} undecided answers count as anything else.",
        ),
        "variants": tr("Variants"),
        "ratings": plural("{count} rating", "{count} ratings"),
        "variant_difference": tr("The difference from {name} {chance}."),
    }


def _facts() -> dict[str, String]:
    return {
        "fact.run": tr("Run id"),
        "fact.sheet": tr("Sheet"),
        "fact.results": tr("Results"),
        "fact.model": tr("Model"),
        "fact.served": tr("Reported as"),
        "fact.parameters": tr("Parameters"),
        "fact.prompt_source": tr("Prompt"),
        "fact.prompt_version": tr("Prompt version"),
        "fact.judge": tr("Judge"),
        "fact.stage": tr("Stage"),
        "fact.shard": tr("Shard"),
        "fact.chance": tr("Change in pass rate"),
        "fact.removed": tr("Removed cases"),
        "fact.cost": tr("Paid in this run"),
        "fact.latency": tr("Time to answer"),
        "fact.seconds": tr("Seconds taken"),
        "whole_prompt": tr("The prompt in full"),
    }
