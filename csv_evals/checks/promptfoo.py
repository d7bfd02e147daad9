"""The `__expected` cells of a sheet made for promptfoo, with the meaning that they have there.

So text matches inside words, and case counts unless the type starts with `i`.
"""

import csv
import re
from functools import partial

from msgspec.structs import replace

from csv_evals.checks import json_checks, text
from csv_evals.checks.criterion import Criterion, Finding, Subject, Test, has, in_quotes
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import Row, fill
from csv_evals.checks.templates import for_the_judge, template
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr

CELL = lazy(r"(not-)?([a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
SUPPORTED = lazy(r"i?contains(-any|-all)?|equals|starts-with|regex|is-json")
# Anything else with no known type is a value to equal, such as "note: closed" or "stop-loss".
OTHER_TYPES = lazy(
    r"javascript|fn|eval|python|ruby|file|package|webhook|similar|levenshtein|bleu|gleu|meteor|pi"
    r"|cost|latency|classifier|factuality|moderation|guardrails|human|g-eval|select-best|max-score"
    r"|(?:is|i?contains|context|model-graded|rouge|trace|tool-call|perplexity)-[\w-]+|perplexity"
    r"|(?:answer|conversation)-relevance|finish-reason|word-count|trajectory|skill-used|assert-set"
    r"|\w+-rubric"
)


def read_expected(cell: str) -> Criterion:
    parts = CELL.fullmatch(cell)
    negated, kind, value = parts.groups("") if parts else ("", "", "")
    make = partial(Criterion, column="promptfoo", banned=bool(negated))
    if not parts or not (
        SUPPORTED.fullmatch(kind)
        or OTHER_TYPES.fullmatch(kind)
        or (kind == "grade" and value)
        or ("-" in kind and value)  # most likely a type that is newer than this list
    ):
        return _with_cells(Criterion(cell, "promptfoo", "promptfoo equals"), "equals", cell)
    value = value.strip()
    if value.startswith(("file://", "package:")):
        return make(cell, reading=tr("not run"), test=_not_run(tr("{kind} from a file", kind=kind)))
    is_rubric = kind in ("llm-rubric", "grade")
    if not (is_rubric or SUPPORTED.fullmatch(kind)):
        return make(cell, reading=tr("not run"), test=_not_run(negated + kind))
    if not value and kind != "is-json":
        raise UserError(
            tr('"{kind}" has no value.', kind=kind), tr("Write it as {kind}: VALUE", kind=kind)
        )
    if is_rubric:
        return for_the_judge(
            make(value, reading=tr("for the judge"), decider="judge"), strict=False
        )
    return _with_cells(make(cell, reading=f"promptfoo {negated}{kind}"), kind, value)


def _not_run(name: str) -> Test:
    what = tr("promptfoo's {name} is not run here, so a person must decide", name=name)
    return lambda _: Finding(None, what, unreadable=True)


def _with_cells(blank: Criterion, kind: str, value: str) -> Criterion:
    """As in promptfoo, cells are filled in first, so one may be a list or a regex."""
    if not re.search(r"\{\{\s*\w|\{%", value):
        return replace(blank, test=_test(kind, value))

    def make(row: Row) -> Criterion:
        if re.search(r"\{[{%]", fill(value, row, lambda _: "")):
            what = tr("the row's cells do not fill in {value}", value=shorten(value))
            return replace(blank, test=lambda _: Finding(None, what, unreadable=True))
        return replace(blank, test=_test(kind, fill(value, row)))

    return template(blank, make, strict=False)


def _test(kind: str, value: str) -> Test:
    if kind == "regex":
        return text.matches(f"(?:){value}" if value.startswith("/") else value)  # slashes are text
    if kind == "is-json":
        if not value:
            return partial(json_checks.valid_json, fence_allowed=False)
        if not value.startswith("{"):
            return _not_run(tr("is-json with a YAML schema"))
        return json_checks.json_schema(value, fence_allowed=False)
    if kind in ("equals", "starts-with"):
        # A spreadsheet does not show the spaces around a cell.
        verb, holds = ("is", str.__eq__) if kind == "equals" else ("starts with", str.startswith)
        return partial(text.compared, value, verb, lambda answer: holds(answer.strip(), value))
    values = [value]
    if "-" in kind:
        listed = next(csv.reader([" ".join(value.splitlines())], skipinitialspace=True))
        values = [each.strip() for each in listed if each.strip()] or values
    return partial(_contains, values, kind.startswith("i"), kind.endswith("-all"))


def _contains(values: list[str], any_case: bool, needs_all: bool, subject: Subject) -> Finding:
    answer = subject.answer.lower() if any_case else subject.answer
    places = {value: answer.find(value.lower() if any_case else value) for value in values}
    absent = [value for value, place in places.items() if place < 0]
    if len(absent) == len(places) or (needs_all and absent):
        return Finding(
            False, tr("the answer lacks {words}", words=", ".join(map(in_quotes, absent)))
        )
    present = [value for value in values if value not in absent]
    pattern = "|".join(map(re.escape, present))
    quotes = re.findall(f"(?i:{pattern})", subject.answer) if any_case else present
    return has(quotes[0], others=quotes) if quotes else Finding(True, has(present[0]).evidence)
