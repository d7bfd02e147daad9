"""Verifying the formula by which a judge explains a number."""

import re
from collections import Counter
from contextlib import suppress

from csv_evals.checks.criterion import Finding, OpenNumber, Subject
from csv_evals.checks.grounding import formula as formulas
from csv_evals.checks.grounding import implied
from csv_evals.checks.grounding.facts import facts_of
from csv_evals.checks.grounding.formula import FormulaError, Operation, Term
from csv_evals.checks.grounding.numbers import Number, grain
from csv_evals.checks.grounding.text import Text, read
from csv_evals.display import shorten
from csv_evals.language import tr, translatable

POWERS_OF_TEN = frozenset(10.0**power for power in range(-9, 13) if power)
TIME_FACTORS = frozenset({2, 4, 7, 12, 24, 52, 60, 252, 360, 365, 3600})
MEASURE_FACTORS = frozenset(
    {1.8, 2.54, 0.3048, 3.281, 1.609, 1.60934, 0.621, 0.4536, 2.205, 2.20462, 28.35, 31.1035, 1024}
)
OFFSETS = frozenset({1, 100, 273.15})  # as in 1 + 5% and 100% − 12%
FAHRENHEIT = frozenset({32, 5, 9})
MOST_CONSTANTS = 2  # powers of ten aside
MOST_USES = 3  # of one input number
MOST_MIXED = 6  # input numbers, in anything but a total or an average


def verify_working(subject: Subject, number: OpenNumber, formula: str) -> Finding:
    """`found` is False if the formula gives the number, True if it gives another, else None."""
    quotes = (number.quote,)

    def unverified(message: str) -> Finding:
        return Finding(None, tr(message, number=number.quote, formula=shorten(formula)), quotes)

    claim = _claim(subject, number)
    written, term = _expression(formula)
    if claim is None or term is None:
        return unverified(
            translatable('the working for {number}, "{formula}", is not plain arithmetic')
        )
    known = _known_values(subject.data) | _known_values(subject.background)
    try:
        values, inputs = _read_operands(term, known)
    except LookupError:
        return unverified(
            translatable('the working for {number}, "{formula}", uses a number not in the input')
        )
    try:
        results = [formulas.evaluate(term, each) for each in values]
        padded = _is_padded(term, values[0], inputs)
    except FormulaError:
        return unverified(translatable('the working for {number}, "{formula}", has no value'))
    if padded:
        return unverified(
            translatable('the working for {number}, "{formula}", does not follow from the input')
        )
    powers = _powers(claim, read(subject.data))
    if any(_rounds_to(abs(result) * 10.0**power, claim) for result in results for power in powers):
        return Finding(False, f"{number.quote} = {written}")
    result = results[0]
    if claim.percent and "100" not in written and "/" in written and abs(result) < 1:
        result *= 100
    gives = implied.written(result, f"{written} {number.quote}") + "%" * number.quote.endswith("%")
    source = tr("{fact} is {value}", fact=written, value=gives)
    return Finding(
        True, tr("{number} does not add up: {source}", number=number.quote, source=source), quotes
    )


def _claim(subject: Subject, number: OpenNumber) -> Number | None:
    answer = read(subject.answer)
    return next((each for each in answer.numbers if each.start == number.start), None)


def _expression(formula: str) -> tuple[str, Term | None]:
    """The side of `change = (a − b) / b = 5%` that has the most numbers."""
    sides: list[tuple[int, str, Term]] = []
    for side in re.split(r"[=≈~]|:\s", formula)[:8]:
        with suppress(FormulaError):
            term = formulas.parse(side)
            sides.append((len(list(formulas.operands(term))), side.strip(), term))
    if not sides or (len(sides) < len(re.findall(r"\d[^=≈~:]*", formula)) and sides[0][0] == 1):
        return "", None
    return max(sides, key=lambda side: side[0])[1:]


def _known_values(source: str) -> set[float]:
    """`4.2 million` may be quoted as 4.2 or as 4200000, and 5% as 0.05."""
    values: set[float] = set()
    for number in read(source).numbers:
        for value, _ in number.readings:
            values |= {value, _tidy(value / 10**number.power)}
            values |= {_tidy(value / 10**power) for power in range(3, number.power, 3)}
            if number.percent:
                values.add(_tidy(value / 100))
    for fact in facts_of(source).amounts:  # with the unit of its column
        values.add(_tidy(fact.value))
    return values


def _tidy(value: float) -> float:
    return float(f"{value:.13g}")


def _read_operands(term: Term, known: set[float]) -> tuple[list[dict[int, float]], list[Number]]:
    """The ways to value the formula's numbers, and those of them that come from the input."""
    found = list(formulas.operands(term))
    values, inputs, constants = {}, [], 0
    fahrenheit = any(number.value == 32 for number, _ in found)
    for number, operation in found:
        readings = [value for value, _ in number.readings]
        value = next((value for value in readings if value in known), None)
        if value is not None:
            inputs.append(number)
        elif fahrenheit and number.value in FAHRENHEIT:
            value = number.value
        elif (value := _constant(number, operation)) is None:
            raise LookupError
        elif value not in POWERS_OF_TEN and value != 1:
            constants += 1
        values[number.start] = float(value)
    if constants > MOST_CONSTANTS or len(found) - len(inputs) > 2 * len(inputs) + 1:
        inputs = []
    percents = {n.start: values[n.start] / 100 for n, _ in found if n.percent}
    return [values, values | percents] if percents else [values], inputs


def _constant(number: Number, operation: Operation) -> float | None:
    """A constant counts only in the place where it converts a unit or makes an average."""
    allowed = OFFSETS
    if operation.name in ("*", "/"):
        allowed = POWERS_OF_TEN | TIME_FACTORS | MEASURE_FACTORS | {1}
        first = operation.arguments[0]
        if operation.name == "/" and isinstance(first, Operation) and first.name == "sum":
            allowed |= {len(first.arguments)}
        if first is number and number.value == 1:
            allowed = frozenset({1})
    elif operation.name == "^":
        allowed = frozenset({0.5, 2, 3, 4, 12})
    return next((value for value, _ in number.readings if value in allowed), None)


def _is_padded(term: Term, values: dict[int, float], inputs: list[Number]) -> bool:
    """Whether the input's numbers are only there for show, or so many that they give anything."""
    uses = Counter(values[number.start] for number in inputs)
    found = list(formulas.operands(term))
    if not uses or sum(number.value == 1 and number not in inputs for number, _ in found) > 4:
        return True
    names = {operation.name for number, operation in found if number in inputs}
    if names & {"min", "max"}:
        return len(names) > 2
    if len(uses) > MOST_MIXED:
        return len(names) > 1 or _has_subtraction(term)
    if max(uses.values()) > MOST_USES:
        return True
    result = formulas.evaluate(term, values)
    for value in uses.keys() - {0}:
        moved = {n.start: value * 1.01 for n in inputs if values[n.start] == value}
        if abs(formulas.evaluate(term, values | moved) - result) <= abs(result) * 1e-9:
            return True
    return False


def _has_subtraction(term: Term) -> bool:
    if isinstance(term, Number):
        return False
    return term.name == "negate" or any(map(_has_subtraction, term.arguments))


def _powers(claim: Number, data: Text) -> set[int]:
    """By which a result may differ from the claim: it may be a fraction, or in a table's unit."""
    if claim.percent:
        return {0, 2}
    return {0, claim.power} | (data.table_units if claim.power or claim.currency else set())


def _rounds_to(result: float, claim: Number) -> bool:
    return any(
        abs(result - value) <= max(step / 2, min(grain((value, step)) / 2, value / 50)) * 1.0001
        for value, step in claim.readings
    )
