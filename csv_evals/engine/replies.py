"""Reading verdicts out of a judge's reply. What is not clear is left out, never guessed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from csv_evals.checks.patterns import lazy
from csv_evals.display import plain
from csv_evals.records import Verdict

# For each name of a question, its verdict, or None if the reply contradicts itself.
Verdicts = dict[str, Verdict | None]

PASS = r"pass(?:ed|es)?|пройден[оа]?|прош[её]л|зач[её]т"
FAIL = rf"fail(?:ed|s)?|провал(?:ено)?|не ?(?:{PASS})"
GRADE = rf"(?P<grade>{FAIL}|{PASS}|\d{{1,6}})(?:(?<=\d) ?(?:/|of|out of|из) ?\d+)?(?!\w|[.,]\d)"
GRADE_LABEL = r"verdict|result|score|вердикт|результат|оценка"
REASON_LABEL = r"reason|explanation|причина|объяснение|обоснование"
EVIDENCE_LABEL = r"evidence|formula|quote|формула|цитата|доказательство"

CODE = lazy(r"(?<![0-9a-z])Q[0-9a-f]{10}(?![0-9a-z])", re.IGNORECASE)
MARKS = r"[^\w\n{}?~]|_"  # punctuation, Markdown and emoji, but nothing that casts doubt
ON_SAME_LINE = lazy(rf"(?:{MARKS}){{0,40}}(?:(?:{GRADE_LABEL})(?:{MARKS}){{1,9}})?{GRADE}", re.I)
ON_NEXT_LINE = lazy(rf"[\W_]{{1,20}}{GRADE}(?=[*_ ]*[\n|—–-]\W*\w)", re.I)
LABELLED = lazy(rf"^(?:{MARKS}){{0,20}}(?:{GRADE_LABEL})[\W_]{{1,9}}{GRADE}", re.I | re.M)
# What may follow a grade. "Fail to see", "pass/fail" and "pass?" are no verdicts.
AFTER_GRADE = lazy(
    rf"(?!(?:[\W_]|or|или){{1,12}}(?:{FAIL}|{PASS})[ *_]*(?:$|[^\w\s]))"
    r"[*_`\"”»\])]*(?: *(?:$|[^\w ?/*`\"”»\])])| +(?:because|since|так как|(?-i:[A-ZА-ЯЁ])))",
    re.I | re.M,
)
MOST_OBJECTS = 20_000
_decoder = json.JSONDecoder(strict=False)  # a raw line break may stand in a string


def read_json_reply(text: str, names: Sequence[str], data: Iterable[str] = ()) -> Verdicts:
    """Verdicts on `c1`, `c2`… in JSON, whatever is around it.

    A judge that talks may quote the `data` that it was given, and what it quotes is no verdict.
    """
    with suppress(ValueError, RecursionError):
        _decoder.decode(text.strip())
        data = ()
    unnamed = names[0] if len(names) == 1 else ""
    quoted = {each for part in data for each in _in_json(part, r"c\d+", unnamed)}
    return _agreed(each for each in _in_json(text, r"c\d+", unnamed) if each not in quoted)


def read_chat_reply(text: str) -> Verdicts:
    """Verdicts by question code, in lines, a table, a list, labelled blocks or JSON."""
    text = re.sub(r"\\([*_|()+.-])", r"\1", text.replace("\xa0", " ").replace("\r", ""))
    in_json = list(_in_json(text, CODE.pattern))
    read = {code for code, _ in in_json}
    in_lines = (each for each in _in_lines(text) if each[0] not in read)
    return {code.upper(): each for code, each in _agreed([*in_json, *in_lines]).items()}


def _agreed(found: Iterable[tuple[str, Verdict]]) -> Verdicts:
    by_name = defaultdict(list)
    for name, verdict in found:
        by_name[name].append(verdict)
    return {
        name: every[-1] if len({str(each.grade) for each in every}) == 1 else None
        for name, every in by_name.items()
    }


def _grade(value: Any) -> bool | int | None:
    if isinstance(value, bool):
        return value
    word = str(value).strip(" .*\n").lower()
    if re.fullmatch(r"\d{1,6}(\.0+)?", word):
        return int(float(word))
    if re.fullmatch(PASS, word):
        return True
    return False if re.fullmatch(FAIL, word) else None


def _tidy(value: Any) -> str:
    text = " ".join(plain(value).split()) if isinstance(value, str) else ""
    return text.encode("utf-8", "replace").decode()  # half a surrogate pair cannot be stored


def _in_json(text: str, name_pattern: str, unnamed: str = "") -> Iterator[tuple[str, Verdict]]:
    """Each value is read alone, so that one broken or cut off spoils no other."""
    starts = (
        r'(?:"(?P<name>[^"\n]{1,40})"\s*:\s*)?(?=\{\s*")'  # an object, perhaps under a name
        rf'|"(?P<bare>{name_pattern})"\s*:\s*'  # or a grade alone
    )
    read_to = 0
    for start in islice(re.finditer(starts, text, re.I), MOST_OBJECTS):
        if start.end() < read_to:
            continue
        try:
            value, end = _decoder.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            continue
        fields = value if isinstance(value, dict) else {"verdict": value}
        fields = {key.lower(): each for key, each in fields.items()}
        grade = _grade(fields.get("verdict") if fields.get("score") is None else fields["score"])
        if grade is None:
            continue
        read_to = end
        own_name = fields.get("id") or fields.get("code")
        name = str(own_name or start["name"] or start["bare"] or unnamed).lower()
        if re.fullmatch(name_pattern, name, re.I):
            explanation = fields.get("explanation") or fields.get("reason")
            evidence = fields.get("evidence")
            quote, formula = fields.get("quote") or evidence, fields.get("formula") or evidence
            yield name, Verdict(grade, _tidy(explanation), _tidy(quote), _tidy(formula))


def _in_lines(text: str) -> Iterator[tuple[str, Verdict]]:
    """A verdict follows its code, and ends before the next code."""
    codes = list(CODE.finditer(text))
    # Where each verdict stands above its code, the one below a code is another's.
    reads_down = bool(codes) and not LABELLED.search(text, 0, codes[0].start())
    for code, following in zip(codes, [*codes[1:], None], strict=False):
        part = text[code.end() : following.start() if following else None]
        if following and "\n" in part:
            part = part.rpartition("\n")[0]  # without the next code's bullet or number
        before = text[max(0, code.start() - 80) : code.start()].rpartition("\n")[2]
        is_heading = re.fullmatch(r"(?i)[\W\d_]*(?:(?:id|code|question|код|вопрос)\W*)?", before)
        if verdict := _after_code(part, bool(is_heading), reads_down):
            yield code[0].lower(), verdict


def _after_code(text: str, is_heading: bool, reads_down: bool) -> Verdict | None:
    """`is_heading` says that the code starts its line."""
    in_table = re.match(r"[*_`\] ]*[|\t]", text)
    if not (is_heading or in_table or re.match(r"[*_`\] ]*[:—–-]", text)):
        return None  # a mention in a sentence
    if re.match(r"\W*asks:", text):
        return None  # our own question, pasted back
    found = ON_SAME_LINE.match(text)
    if not found and is_heading and reads_down:
        found = LABELLED.search(text) or ON_NEXT_LINE.match(text)
    if not found or not AFTER_GRADE.match(text, found.end()):
        return _in_any_cell(text.partition("\n")[0]) if is_heading and in_table else None
    rest, grade = text[found.end() :], _grade(found["grade"])
    # "Failed:" with nothing after it heads the codes that follow.
    if grade is None or re.fullmatch(r"[*_]*:[\W_]*", rest):
        return None
    first, _, below = rest.lstrip('*_`"”»]) ').partition("\n")
    if not re.search(r"[\w|]", first):
        first = "|".join(re.split(r"\n+", below.partition("```")[0].strip())[:2])
    return _verdict(grade, re.split(r"[|\t]", re.sub(r"^[ .,:;—–-]*[|\t]?", "", first)), text)


def _in_any_cell(row: str) -> Verdict | None:
    """A table with columns of its own, of which one is the verdict."""
    cells = re.split(r"[|\t]", row)[1:]
    grades = {index: _grade(re.sub(r"[^\w /?~]", "", cell)) for index, cell in enumerate(cells)}
    words = {index: grade for index, grade in grades.items() if isinstance(grade, bool)}
    if len(words) != 1:
        return None
    index, grade = words.popitem()
    return _verdict(grade, cells[index + 1 :] if "".join(cells[index + 1 :]).strip() else cells, "")


def _verdict(grade: bool | int, cells: Sequence[str], text: str) -> Verdict:
    """The reason and the evidence are under their labels in `text`, or else in the cells."""

    def labelled(label: str) -> str:
        found = re.search(rf"(?i)\b(?:{label})[*_\"”]*:[*_]*([^\n|]*)", text)
        return found[1] if found else ""

    first, *others = cells
    others = [cell for cell in others if cell.strip()]
    reason = _tidy(labelled(REASON_LABEL) or first).strip("*_`, ")
    evidence = _tidy(labelled(EVIDENCE_LABEL) or "".join(others[-1:])).strip('*_`"“”«», ')
    return Verdict(grade, reason, evidence, evidence)
