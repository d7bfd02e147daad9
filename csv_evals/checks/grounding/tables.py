"""Tables in a text: Markdown, CSV, TSV, or columns lined up with spaces."""

import re
from collections.abc import Iterator

import msgspec

from csv_evals.checks.grounding import aligned
from csv_evals.checks.grounding.aligned import Place
from csv_evals.checks.patterns import lazy

QUOTED_OR_COMMA = lazy(r'("[^"]*")|,')
FIELD_COMMA = lazy(r",(?:(?<!\d,)|(?!\d))")
_SCALAR = r"""(?:[-+\d.e]+|"[^"\n]*"|'[^'\n]*'|null|none|nan|true|false)"""
ARRAY = lazy(rf"\[\s*{_SCALAR}(?:\s*,\s*{_SCALAR})+\s*\]")
BORDER = lazy(r"[|\t│]|;(?! )")
SLASH = lazy(r"(?<= )/(?= )")
DAYS = lazy(r"^[^\d]+(?:[0-3]\d(\.[01]\d)[\s|;]+)+[0-3]\d\1[\s|]*$")  # as headings
GAP = lazy(r"\w   ?\s*\w")
RULE = lazy(r"[-=+|:─┼│—_\s]+")
AMOUNT = lazy(
    r"(?!(?:19|20)\d\d(?: \(\d\))?$|\d+[-./]\d+[-./]\d|\d+ ?[dhwyчд]\b|\d\d?m\b)"
    r'["(~≈▲▼ ]*[-+–]?[$€£¥₽]? ?\(?-?\.?\d[\d .,\']*(?:e[-+]\d+)?'
    r'(?:[kmbtx%)"$€₽ .]|bps?|bn|млн|млрд|тыс|руб)*(?:\([^()]*\))?'
)
# A row may be all of these. A heading may be one too, as "1 month" is over returns.
MEASURE = lazy(
    r"(?:(?:from|up to|от|до) )?[$€£₽]?\d[\d .,–-]*(?: ?[$€£₽]| ?руб\.?)?"
    r"(?: ?/ ?[^\W\d]+\.?| ?(?:[kmgt]b|[кмгт]б|kg|кг|km|км|min|мин)\b\.?"
    r"| (?:(?:business|working|рабоч\w+) )?(?:(?:hour|day|night|week|month|year|minute)s?"
    r"|д(?:ень|н\w*)|час\w*|минут\w*|недел\w+|мес\w*|года?|лет)\.?)"
)


class Cell(msgspec.Struct, gc=False):
    """A place that holds a value, with the labels that its table or record gives it."""

    start: int
    end: int
    heading: str  # of its column, or its key
    row: "Row"


class Row(msgspec.Struct, gc=False):
    table: int  # where its table starts
    names: tuple[str, ...] = ()  # what the row is about: a ticker, or a field
    when: str = ""
    notes: tuple[str, ...] = ()  # other words that bear on the whole row, such as a currency


class Table(msgspec.Struct, gc=False):
    start: int
    end: int
    headings: list[str]
    rows: list[list[Place]]
    body: int = 0  # where the headings end


def mark_cells(text: str) -> str:
    """Turn the commas of CSV lines and JSON arrays into bars: `5,120` there is two numbers."""
    if "[" in text:
        text = ARRAY.sub(lambda array: _bars(array[0]), text)
    if "\n" not in text:
        return text
    lines, width = text.split("\n"), 0
    for at, line in enumerate(lines):
        if "," not in line:
            width = 0
            continue
        if not width and (at + 1 == len(lines) or "," not in lines[at + 1]):
            continue
        marked = _bars(line)
        if marked.count("|") != width:
            # A table opens with a line that has a comma no number or sentence would have.
            opens = FIELD_COMMA.search(line.rstrip(",\r")) and _is_csv_heading(line)
            below = _bars(lines[at + 1]).count("|") if opens and at + 1 < len(lines) else 0
            is_spaced_alike = (
                below and line.count(", ") == lines[at + 1].count(", ")
            ) or ", " not in line
            below = below if is_spaced_alike or '"' in line else 0
            width = below if below == marked.count("|") and not BORDER.search(line) else 0
        if width:
            lines[at] = marked
    return "\n".join(lines)


def _is_csv_heading(line: str) -> bool:
    if line.lstrip().startswith(("{", "[")) or '":' in line or GAP.search(line):
        return False
    if ", " not in re.sub(r'"[^"]*"', "", line):
        return True
    pieces = line.split(", ")
    return len(pieces) > 2 and all(re.fullmatch(r"[^\s\d]+(?: [^\s\d]+)?\s*", p) for p in pieces)


def _bars(line: str) -> str:
    if '"' in line:
        return QUOTED_OR_COMMA.sub(lambda match: match[1] or "|", line)
    return line.replace(",", "|")


def find_tables(folded: str, original: str) -> Iterator[Table]:
    """A table is a line of headings, and the lines of as many cells below it."""
    table: Table | None = None
    columns: list[Place] = []  # where its headings stand on their line
    end = -1
    for line in folded.split("\n"):
        start, end = end + 1, end + 1 + len(line)
        if table and len(line) > 2 and RULE.fullmatch(line):
            continue
        border = BORDER if BORDER.search(line) else SLASH if line.count(" / ") > 1 else None
        places = _split(line, start, border) if border else []
        is_aligned = not places or any(GAP.search(original, *place) for place in places)
        if is_aligned and not (places and "|" not in line):
            places = aligned.cells(original, start, end)
        if table and places:
            row = places if len(places) == len(table.headings) > 1 else None
            if is_aligned and not row:
                under = [(left + start, right + start) for left, right in columns]
                row = aligned.fit(table.headings, under, places, original, not table.rows)
            if row and _add(table, row, folded, original):
                table.end = end
                continue
            if is_aligned and _is_subheading(table, places, original):
                continue
        if table and table.rows:
            yield table
        table = None
        if places and len(line) < 2000 and (not _has_amount(folded, places) or DAYS.search(line)):
            table = Table(start, end, _words(places, original), [], end)
            columns = [(left - start, right - start) for left, right in places]
    if table and table.rows:
        yield table


def _words(places: list[Place], original: str) -> list[str]:
    return [original[start:end].strip(' *"`\r') for start, end in places]


def _add(table: Table, row: list[Place], folded: str, original: str) -> bool:
    """Take a line as a row, or as more headings, unless it opens another table."""
    words = _words(row, original) if not table.rows else []
    if words and words[0] == table.headings[0] != "":  # lines like `subject | property | value`
        table.headings[:] = [""] * len(words)
        table.rows.append(row)
        return True
    has_measure = any(MEASURE.fullmatch(folded[start:end].strip()) for start, end in row[1:])
    if has_measure or _has_amount(folded, row) or (table.rows and not _is_new_heading(folded, row)):
        table.rows.append(row)
        return True
    if table.rows:
        return False
    if not words[0] or not any(words[1:]):
        joined = zip(table.headings[1:], words[1:], strict=True)
        table.headings[1:] = [f"{upper} {lower}".strip() for upper, lower in joined]
        table.body = row[-1][1]
        return True
    is_ruled = "--" in folded[table.end : row[0][0]]
    table.rows += [row] * is_ruled
    return is_ruled


def _is_subheading(table: Table, places: list[Place], original: str) -> bool:
    """A line such as "Date" or "2) EMEA", under the headings or among named rows."""
    start, end = places[0]
    if len(places) > 1 or len(table.headings) < 3 or end - start > 20:
        return False
    is_named = not table.rows or re.search(r"[^\W\d]{3}", original[slice(*table.rows[0][0])])
    return bool(is_named and re.fullmatch(r"(?:\d+\) )?[^\d:]+", original[start:end]))


def _has_amount(folded: str, places: list[Place]) -> bool:
    return any(AMOUNT.fullmatch(folded[start:end].strip()) for start, end in places)


def _is_new_heading(folded: str, places: list[Place]) -> bool:
    words = [folded[start:end].strip() for start, end in places[1:]]
    return all(len(word) > 2 and word != "n/a" for word in words) and not any(
        re.search(r"\d[.,%]|\d{5}|[$₽€]", word) for word in words
    )


def _split(line: str, offset: int, border: re.Pattern[str]) -> list[Place]:
    places, start = [], offset
    for piece in border.split(line):
        places.append((start, start + len(piece)))
        start += len(piece) + 1
    bare = line.strip()
    return places[1:-1] if bare[:1] in "|│" and bare[-1:] in "|│" and line[0] != " " else places
