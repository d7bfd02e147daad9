"""Checks of the tools that an answer calls."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from csv_evals.checks.criterion import Finding, Subject, Test, any_of
from csv_evals.checks.json_checks import comparison
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import NO_ROW, Row, fill
from csv_evals.checks.separators import AND, COMMA, OR, split, unquoted
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import ToolCall

NAME = r"""(?:\{\{[^{}]+\}\}|[\w.:/-]*\w)|["'«“`][^\s"'»”`]+["'»”`]"""
CALL = lazy(
    rf"(?:(?i:the |инструмент |функци[юя] )(?=\S+_))?(?P<name>{NAME})(?i: tool| function)?"
    r"(?: ?\((?P<in_brackets>.*)\)"
    r"|,? (?i:with|where|где|со?(?: (?:аргумент|параметр)\w+)?) (?P<arguments>.+))?\.?"
)
# Parts the calls in a list, but not the arguments of one, which have a sign after their name.
NEXT_CALL = rf"(?:{COMMA}|{AND})(?!\s*(?:(?i:and|и|with|where|где|со?) |[\w.\[\]]+\s*[=!<>≠≤≥]))"


def a_tool_call(subject: Subject) -> Finding:
    return Finding(bool(subject.calls), _what_is_called(subject.calls))


def calls(value: str, row: Row = NO_ROW) -> Test:
    """`get_order`, `get_order with order_id = "A-17"`, or several with `or` between."""
    return any_of(*(_one_call(each, row) for each in split(value, OR) or [value]))


def _one_call(text: str, row: Row) -> Test:
    if not (parts := CALL.fullmatch(text)):
        what = tr('"{text}" is not the name of a tool.', text=shorten(text))
        raise UserError(what, tr('Write it like: calls: get_order with order_id = "A-17"'))
    name = fill(unquoted(parts["name"]), row)
    listed = parts["arguments"] or parts["in_brackets"] or ""
    comparisons = [_argument(each, row) for each in split(listed, f"{COMMA}|{AND}")]

    def look(call: ToolCall) -> Finding:
        if comparisons and not isinstance(call.arguments, dict):
            what = tr("the arguments of {name} are not valid JSON", name=name)
            return Finding(False, what, unreadable=True)
        findings = [compare(call.arguments) for compare in comparisons]
        misses = [finding for finding in findings if not finding.found]
        if not misses:
            return Finding(True, _what_is_called([call]), (name,))
        # A plain difference settles it, whatever is in doubt beside it.
        miss = min(misses, key=lambda finding: finding.unreadable)
        what = tr("the answer calls {name}, but {difference}", name=name, difference=miss.evidence)
        return Finding(miss.found, what, (name,), miss.unreadable)

    def test(subject: Subject) -> Finding:
        findings = [look(call) for call in subject.calls if call.name == name]
        if findings:
            return max(findings, key=lambda each: (bool(each.found), each.unreadable))
        if not subject.calls:
            return Finding(False, tr("the answer calls no tool"))
        names = ", ".join(dict.fromkeys(call.name for call in subject.calls))
        what = tr("the answer calls {names}, not {name}", names=shorten(names, 120), name=name)
        return Finding(False, what)

    return test


def _argument(text: str, row: Row) -> Callable[[Any], Finding]:
    """`order_id = "A-17"`, or `order_id` with any value."""
    if not text.isidentifier():
        return comparison(text, row, True)
    absent = Finding(False, tr("there is no argument {name}", name=text))
    return lambda arguments: Finding(True, "") if text in arguments else absent


def _what_is_called(made: Sequence[ToolCall]) -> str:
    if not made:
        return tr("the answer calls no tool")
    return tr("the answer calls {calls}", calls=shorten(", ".join(map(_shown, made)), 200))


def _shown(call: ToolCall) -> str:
    return f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}".removesuffix(" {}")
