"""Lines of a cell that bear on its other lines: `Avoid:`, `Any of:`, `or`, `except shop.ru`."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat

from csv_evals.checks import names
from csv_evals.checks.patterns import lazy
from csv_evals.checks.separators import masked
from csv_evals.checks.splitting import ANY_OF, SAYING, SUBJECT, split_off_value
from csv_evals.records import Column

# Not `Name:` or `Requirements:`, which an answer may have to hold.
HEADING = lazy(
    rf"(?i)(?!(?:no|not|нет|не):)(?:{SUBJECT})?"
    rf"(?:(?P<no>not allowed|не допускается|{names.NO}|forbidden|banned|запрещено|избега\w+)"
    r"|(?P<must>must|should|required|mandatory|долж\w+|нужно|обязательно)"
    r"|(?=include|contain|mention|упом|содерж))"
    rf" ?(?:{SAYING}|have|быть)?(?: (?:all of )?(?:the following|these)| следующее)?:"
)
# What is listed under these decides nothing.
LEFT_FREE = {
    "must_have": lazy(r"(?i)(?:optional(?:ly)?|nice to have|желательно|необязательно):"),
    "must_not_have": lazy(r"(?i)(?:allowed|можно|допустимо|разрешено):"),
}
LABEL = lazy(r"[^:]+:(?: |$)")
GATHERS = lazy(rf"(?i){ANY_OF}|(?:if|when|если|когда) .+:")  # the lines under it
GOES_ON = lazy(
    r"(?i)(?:or|или|либо|except|кроме|exception:|исключение:)(?: |$)|etc\.?$|и т\. ?д\.$"
)
ANY_ABOVE = lazy(
    r"(?i)\(?(?:(?:any|either|just)(?: one)?|one)(?: of (?:them|these))?"
    r" (?:is enough|will do)\)?\.?"
    r"|\(?(?:достаточно|хватит) одно\w+(?: из них)?\)?\.?"
)
NONE_ABOVE = lazy(
    r"(?i)none of these(?: \w+){0,3}\.?|(?:этих слов|этого) (?:быть не должно|не должно быть)\.?"
)
ENDS_IN_OR = lazy(r"(?i).* (?:or|или|либо)$")


def under_headings(lines: Sequence[str], column: Column) -> Iterator[tuple[Column, str]]:
    """Each criterion's line and column. What follows `Avoid:` is a ban in either column."""
    if not any(map(_bears_on_others, lines)):
        yield from zip(repeat(column), lines)
        return
    lines = _joined(lines)
    if len(lines) > 1 and NONE_ABOVE.fullmatch(lines[-1]):
        lines, column = lines[:-1], "must_not_have"
    current: Column | None = column
    for at, line in enumerate(lines, 1):
        opens_a_list = line.endswith(":") and at < len(lines)
        if opens_a_list and (heading := HEADING.fullmatch(line)):
            current = "must_have" if heading["must"] else column
            current = "must_not_have" if heading["no"] else current
        elif opens_a_list and LEFT_FREE[column].fullmatch(line):
            current = None
        elif opens_a_list and at == 1 and line.lower() in ("no:", "без:"):
            current = "must_not_have"
        elif current or _has_own_label(line):
            current = current or column
            yield current, line


def _has_own_label(line: str) -> bool:
    """Such a line ends `Optional:`, or what it demands would go unchecked."""
    return bool(LABEL.match(masked(line))) and not split_off_value(line)[1]


@lru_cache(maxsize=10_000)  # the cells of a column often differ in one line alone
def _bears_on_others(line: str) -> bool:
    signs = (GOES_ON, ENDS_IN_OR, ANY_ABOVE, NONE_ABOVE)
    return line.endswith(":") or any(sign.match(line) for sign in signs)


def _joined(lines: Sequence[str]) -> list[str]:
    """With the lines that make one criterion in one line."""
    if len(lines) > 2 and ANY_ABOVE.fullmatch(lines[-1]):
        lines = ["any of:", *lines[:-1]]
    joined: list[str] = []
    is_gathering = False
    for line in lines:
        is_plain = ":" not in masked(line)
        if is_gathering and is_plain:
            joined[-1] += f" {line}" if joined[-1].endswith(":") else f", {line}"
        elif joined and _goes_on(joined[-1], line):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
            is_gathering = bool(GATHERS.fullmatch(line))
    return joined


def _goes_on(previous: str, line: str) -> bool:
    has_a_value = ":" in masked(previous)  # a regex or a query runs to the end of its line
    return not has_a_value and bool(ENDS_IN_OR.match(previous) or GOES_ON.match(line))
