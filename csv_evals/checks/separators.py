"""Quotes in a criterion, and cutting it at separators that are outside quotes and brackets."""

import re

from csv_evals.checks.patterns import lazy

QUOTED = (
    r'"(?:[^"]|"(?=\w|[.!?]?"))*"|«(?:[^«»]|«[^«»]*»)*»|[“„”][^“„”]*[”“]|`[^`]+`|「[^「」]*」'
    r"|['‘](?:[^'‘’]|(?<=\w)['’](?=\w))*['’](?!\w)"
)
ENCLOSED = lazy(
    rf"(?<!\w)(?:{QUOTED})|\([^()]*\)|\[[^\[\]]*\]|\{{\{{[^{{}}]*\}}\}}|\{{[^{{}}]*\}}"
    r"|(?i:\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z.]{0,6} \d\d?\w{0,2}, \d{4}\b)"
)
OR, AND = r"(?<=\s)(?i:or|and/or|или|и/или|либо)\s", r"(?<=\s)(?i:and|и)\s"
COMMA = r"(?<!\d),|,(?!\d)|[，、]"


def unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(QUOTED, text) else text


def masked(text: str) -> str:
    """With NUL in place of each character that is enclosed."""
    return ENCLOSED.sub(lambda enclosed: "\0" * len(enclosed[0]), text)


def split(text: str, separator: str) -> list[str]:
    cuts = [cut.span() for cut in re.finditer(separator, masked(text))]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    pieces = (text[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return list(filter(None, pieces))
