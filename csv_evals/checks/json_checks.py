"""Checks of an answer that should be JSON."""

import json
import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NoReturn

from csv_evals.checks import text as text_checks
from csv_evals.checks.criterion import CheckError, Finding, Subject, Test
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import NO_ROW, Row, fill, stands_alone
from csv_evals.checks.separators import unquoted
from csv_evals.checks.text import compile_regex, find_all
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr

MISSING = object()
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# `status: ok` and `status is "ok"`, but not `status is present`.
IS = lazy(r"""^([\w.\[\]]+)(?:: (?=[^\s=!<>]+$|")| (?:is|equals|равно) (?=["«]|-?[\d.]+$))""")
SIGNS = {"==": "=", "≠": "!=", "<>": "!=", "≤": "<=", "≥": ">="}
# Keywords that only describe, or that another keyword reads.
INERT = {"title", "description", "default", "examples", "definitions", "then", "else", "id"}
INERT |= {
    "example",
    "nullable",
    "deprecated",
    "readOnly",
    "writeOnly",
    "minContains",
    "maxContains",
}


def load_json(text: str) -> Any:
    """Strictly: raises ValueError, also for NaN, which only Python takes for JSON."""

    def refuse(name: str) -> NoReturn:
        raise ValueError(tr("{name} is not a JSON value", name=name))

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError(tr("it is nested too deeply")) from None


def json_in(text: str) -> Any:
    """The JSON that a text is, in a code fence or not; or else MISSING."""
    try:
        return load_json(_without_fence(text))
    except ValueError:
        return MISSING


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _without_fence(text: str) -> str:
    text = text.strip()
    if text.startswith("```") and text.endswith("```"):
        return re.sub(r"(?i)^jsonc?", "", text.strip("`").lstrip(" "))
    return text


def on_json(look: Callable[[Any], Finding], fence_allowed: bool = True) -> Test:
    def test(subject: Subject) -> Finding:
        text = (subject.whole or subject.answer).strip()
        try:
            value = load_json(_without_fence(text) if fence_allowed else text)
        except ValueError as error:
            return Finding(
                False, tr("the answer is not valid JSON: {error}", error=error), unreadable=True
            )
        return look(value)

    return test


def valid_json(subject: Subject, fence_allowed: bool = True) -> Finding:
    finding = on_json(lambda _: Finding(True, tr("the answer is valid JSON")), fence_allowed)(
        subject
    )
    return Finding(finding.found, finding.evidence)


def json_object(subject: Subject) -> Finding:
    finding = valid_json(subject)
    if finding.found and not isinstance(json_in(subject.answer), dict):
        return Finding(False, tr("the answer is JSON, but not an object"))
    return finding


def equals(value: str, row: Row = NO_ROW) -> Test:
    """As text, or, for an object or a list, as JSON: spacing and the order of keys do not count."""
    as_text = text_checks.equals(value, row)
    if value[0] in "{[":
        value = _with_cells(value, row)
    try:
        wanted = canonical(load_json(value)) if value[0] in "{[" else None
    except ValueError:
        wanted = None
    if wanted is None:
        return as_text

    def look(actual: Any) -> Finding:
        if canonical(actual) == wanted:
            return Finding(True, tr("the answer is the JSON {value}", value=shorten(value)))
        shown = shorten(as_json(actual))
        return Finding(
            False,
            tr("the answer is the JSON {shown}, not {value}", shown=shown, value=shorten(value)),
        )

    def test(subject: Subject) -> Finding:
        finding = on_json(look)(subject)
        return as_text(subject) if finding.unreadable else finding

    return test


def canonical(value: Any) -> Any:
    """Comparable as JSON is: 1.0 is 1, but true is not."""
    if isinstance(value, dict):
        return {name: canonical(each) for name, each in value.items()}
    if isinstance(value, list):
        return [canonical(each) for each in value]
    return (_is_number(value), value)


def _path(text: str, row: Row) -> list[str]:
    steps = re.findall(r"(?:\{\{.*?\}\}|[^.\[\]\"'])+", unquoted(text).removeprefix("$."))
    if not steps or re.search(r"[,;|=]| (?:or|или) ", text):
        fix = tr("Write one on each line, such as: json field: risk.level")
        raise UserError(tr('"{text}" is not one JSON field.', text=shorten(text)), fix)
    return [fill(step, row) for step in steps]


def _follow(value: Any, path: list[str]) -> Any:
    for step in path:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict) and step in value:
            value = value[step]
        else:
            return MISSING
    return value


def json_field(text: str, row: Row = NO_ROW) -> Test:
    path, name = _path(text, row), fill(text, row)

    def look(value: Any) -> Finding:
        if _follow(value, path) is MISSING:
            return Finding(False, tr("the JSON has no field {name}", name=name))
        return Finding(True, tr("the JSON has the field {name}", name=name))

    return on_json(look)


def json_value(text: str, row: Row = NO_ROW) -> Test:
    return on_json(comparison(text, row))


def comparison(text: str, row: Row, of_arguments: bool = False) -> Callable[[Any], Finding]:
    """Applies `side = "none"` to a JSON value, or to the arguments of a tool call."""
    spelt = IS.sub(r"\1 = ", text, count=1)
    parts = re.fullmatch(r"([^=!<>≠≤≥]+)(==|!=|<>|<=|>=|[=<>≠≤≥])\s*(.+)", spelt)
    if not parts:
        fix = tr('Write json: side = "none", or json field: side if any value will do.')
        if of_arguments:
            fix = tr('Write it like: calls: get_order with order_id = "A-17"')
        raise UserError(tr('"{text}" compares nothing.', text=shorten(text)), fix)
    path, name = _path(parts[1].strip(), row), fill(parts[1].strip(), row)
    sign, typed = SIGNS.get(parts[2], parts[2]), shorten(fill(parts[3], row))
    readings = _readings(parts[3], row)
    if sign in ORDERINGS and not _is_number(readings[0]):
        what = tr("{sign} needs a number, not {value}.", sign=sign, value=typed)
        raise UserError(what, tr("Write it as 0.5."))

    def look(value: Any) -> Finding:
        actual = _follow(value, path)
        if actual is MISSING and of_arguments:
            return Finding(False, tr("there is no argument {name}", name=name))
        if actual is MISSING:
            return Finding(False, tr("the JSON has no field {name}", name=name))
        given, nearly = shorten(as_json(actual)), False
        if sign not in ORDERINGS:
            # "BUY" is not "buy", nor "0" 0, but neither clears a ban on the other.
            same = canonical(actual) in map(canonical, readings)
            nearly = not same and _loosely(actual) in map(_loosely, readings)
            if nearly and sign == "!=":
                what = tr(
                    "{name} is {given}, which is nearly {expected}, so a person must decide",
                    name=name,
                    given=given,
                    expected=typed,
                )
                return Finding(None, what, unreadable=True)
            holds = same == (sign == "=")
        elif _is_number(actual):
            holds = ORDERINGS[sign](actual, readings[0])
        else:
            what = tr("{name} is {given}, not a number", name=name, given=given)
            return Finding(False, what, unreadable=True)
        if holds or sign == "!=":
            return Finding(holds, tr("{name} is {given}", name=name, given=given))
        wanted = typed if sign == "=" else f"{sign} {typed}"
        what = tr("{name} is {given}, not {expected}", name=name, given=given, expected=wanted)
        return Finding(False, what, unreadable=nearly)

    return look


def _readings(typed: str, row: Row) -> list[Any]:
    """What the right side of a comparison may be. A cell has no type: its 17 is "17" too."""
    cell = fill(typed, row) if stands_alone(typed, row) else None
    written = typed if cell is None else cell
    try:
        value = load_json(re.sub(r"^(-?\d+),(\d\d?|\d{4,})$", r"\1.\2", written))
    except ValueError:
        value = {"true": True, "false": False}.get(written.lower(), cell or unquoted(typed))
        if value == typed and re.search(r"[\"“«].*[\"”»]|\|| (?:or|или) ", typed):
            fix = tr("Write each comparison on a line of its own, or put the value in quotes.")
            raise UserError(tr("{value} is not one value.", value=shorten(typed)), fix) from None
    return [_filled(value, row)] if cell is None else [value, cell]


def _filled(value: Any, row: Row) -> Any:
    """With the row's cells inside its strings."""
    if isinstance(value, dict):
        return {name: _filled(each, row) for name, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, row) for each in value]
    return fill(value, row) if isinstance(value, str) else value


def _with_cells(text: str, row: Row) -> str:
    """JSON with the row's cells in it, each as part of a string or as one value."""

    def as_value(cell: str) -> str:
        return cell if isinstance(json_in(cell), int | float) else as_json(cell)

    if not row or stands_alone(text, row):
        return fill(text, row)
    parts = re.split(r'("(?:[^"\\]|\\.)*")', text)
    return "".join(
        fill(part, row, (lambda cell: as_json(cell)[1:-1]) if index % 2 else as_value)
        for index, part in enumerate(parts)
    )


def _loosely(value: Any) -> str:
    return as_json(value).strip('" ').lower()


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def json_schema(text: str, row: Row = NO_ROW, fence_allowed: bool = True) -> Test:
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    validator = _validator(_with_cells(text, row))

    def look(value: Any) -> Finding:
        try:
            error = best_match(validator.iter_errors(value))
        except (Unresolvable, RecursionError, OverflowError, re.error) as broken:
            raise CheckError(
                tr("the JSON schema cannot be applied: {broken}", broken=shorten(str(broken)))
            ) from None
        if error is None:
            return Finding(True, tr("the JSON fits the schema"))
        what = shorten(error.message, 160)
        return Finding(
            False,
            tr(
                "the JSON does not fit the schema at {json_path}: {what}",
                json_path=error.json_path,
                what=what,
            ),
        )

    return on_json(look, fence_allowed)


@lru_cache(maxsize=1000)
def _validator(text: str) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
    from referencing import Registry

    def timed_pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not find_all(compile_regex(pattern), value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    fix = tr('Write a schema such as: {"type": "object", "required": ["side"]}')
    try:
        schema = load_json(text if '"' in text else re.sub("[“”]", '"', text))
        if not isinstance(schema, dict):
            raise ValueError(tr("it is not an object"))
        kind = validators.validator_for(schema, Draft202012Validator)
        kind.check_schema(schema)
    except (ValueError, TypeError, AttributeError, SchemaError, RecursionError) as error:
        what = shorten(getattr(error, "message", str(error)), 160)
        raise UserError(tr("the JSON schema is broken: {what}.", what=what), fix) from None
    # A schema ignores words that it does not know, so a typo would pass every answer.
    for word in sorted(set(_words(schema)) - kind.VALIDATORS.keys() - INERT):
        if not word.startswith(("$", "x-", "content", "exclusiveM")):
            raise UserError(tr('"{word}" is not a word of JSON Schema.', word=word), fix)
    if not schema.keys() & kind.VALIDATORS.keys():
        raise UserError(tr("the JSON schema demands nothing."), fix)
    _prepare(schema)
    timed = validators.extend(kind, {"pattern": timed_pattern})  # type: ignore[no-untyped-call]
    return timed(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)


def _words(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema
        for part in (schema.get("items"), *schema.get("properties", {}).values()):
            yield from _words(part)


def _prepare(part: Any) -> None:
    """Refuse what would fetch, or run with no time limit."""
    if isinstance(part, dict):
        part.pop("$schema", None)  # it would bring back the validator with untimed patterns
        if isinstance(target := part.get("$ref"), str) and not target.startswith("#"):
            fix = tr("Nothing is fetched: put that part under $defs.")
            raise UserError(
                tr('the JSON schema refers to "{target}".', target=shorten(target)), fix
            )
        for pattern in part.get("patternProperties") or ():
            if re.search(r"\)[*+{]", str(pattern)):
                fix = tr('Use "propertyNames" with "pattern" instead.')
                raise UserError(
                    tr("the pattern {pattern} could run for ever.", pattern=shorten(pattern)), fix
                )
    if isinstance(part, dict | list):
        for child in part.values() if isinstance(part, dict) else part:
            _prepare(child)
