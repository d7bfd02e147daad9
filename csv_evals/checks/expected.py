"""The `expected` column: an answer against its reference.

A rule passes what is equal and fails what plainly differs. The rest is the judge's.
"""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from csv_evals.checks import calls, fractions, labels, lexicon, negation, spelling, sql, values
from csv_evals.checks.criterion import Criterion, Finding, Resources, Subject
from csv_evals.checks.ideas import classify
from csv_evals.checks.json_checks import MISSING, as_json, canonical, json_in
from csv_evals.checks.labels import bare_answer, is_short, label_key
from csv_evals.checks.normalize import fold
from csv_evals.checks.patterns import lazy
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr

QUERY = lazy(
    r"(?is)(?:```\w*\s*)?\(?(?:select\b.+\bfrom\b|select (?:\d|\w+\()"
    r"|with\s.+\bas\s*\(.+\bselect\b)"
)
JSON_BLOCK = lazy(r"(?s)```(?:json)?(.+?)```|(\{.+\})")
HEDGE = lazy(r"(?i)\?|\b(?:maybe|perhaps|probably|might|if|or|возможно|наверное|если|или)\b")
STATING = lazy(
    r"(?i)(?:^|[:=—]|\b(?:is|are|was|were|equals|costs?|has|have|это|равн[оаы]|равен|будет|стоит"
    r"|составляет|получится))\s*$"
)
NOUN = lazy(r"(?i)(?: (?!dozen|half|third|quarter|squared|times|дюжин|с половиной)[^\W\d]+)?")
MIDNIGHT = lazy(r"(?<=\d{4}-\d\d-\d\d)[ T]00:00:00$")
FORMULA = lazy(r"[\\^=*√π]|\w ?[+/] ?\w|\w\(")
OPENING_CHOICE = lazy(r"(?i)\W{0,3}(?:(yes|no|да|нет)\**[,.!:]|(?-i:([A-H]))\**[).:])\** ")
REWORDING = lazy(
    r"(?i)\b(?:translat|synonym|paraphras|rephras|reword|another word|how (?:do|would) \w+ say"
    r"|перев[ео]д|перевест|синоним|перефраз|как сказать|как будет)"
    r"|\bin (?:french|spanish|german|italian|portuguese)\b"
)
OPPOSING = ("not ", "un", "in", "non ", "non", "не", "не ")
MOST_SENTENCE_WORDS = 15  # of an answer that is still only its one number
MOST_NAMED = 3  # fields, in a reason


def read_reference(text: str) -> Criterion:
    blank = Criterion(text, "expected", "", decider="rule, then judge")
    if (wanted := _structure(text)) is not MISSING:
        return replace(blank, reading="JSON", test=partial(_same_json, wanted))
    if QUERY.match(text):
        test, validate = partial(_same_query, text), partial(_check_query, text)
        return replace(blank, reading="SQL", test=test, validate=validate)
    test = partial(_same_text, text)
    if value := values.whole_value(_as_value(text)):
        return replace(blank, reading=value.reading, test=test)
    if is_short(text):
        return replace(blank, reading=tr("label"), test=test)
    return replace(blank, reading=tr("text, by its meaning"), test=test, decider="judge")


def _as_value(text: str) -> str:
    """Without a last full stop, or the midnight that an export adds to a date."""
    return fractions.as_decimal(text) or MIDNIGHT.sub("", text.removesuffix("."))


def _equal(wanted: str) -> Finding:
    return Finding(
        True, tr('the answer matches the expected "{expected}"', expected=shorten(wanted))
    )


def _differs(given: str, wanted: str) -> Finding:
    what = tr(
        'the answer is "{given}", not "{expected}"', given=shorten(given), expected=shorten(wanted)
    )
    return Finding(False, what)


def _unsure(wanted: str) -> Finding:
    what = tr(
        'a judge or a person must say if the answer agrees with "{expected}"',
        expected=shorten(wanted),
    )
    return Finding(None, what)


def _same_text(wanted: str, subject: Subject) -> Finding:
    answer, known = subject.answer.strip(), subject.case.labels
    if subject.calls and label_key(wanted) != label_key(bare_answer(answer)):
        return _same_call(wanted, subject)
    given = bare_answer(answer)
    if label_key(wanted) in (label_key(answer), label_key(given)):
        return _equal(wanted)
    if known and (label := labels.given_label(answer, known)):
        return _equal(wanted) if label_key(label) == label_key(wanted) else _differs(label, wanted)
    if len(fields := labels.values_in_json(answer)) == 1:
        given = fields[0]
    elif fields:
        return _unsure(wanted)
    if values.whole_value(_as_value(wanted)):
        if is_short(answer) and answer.startswith("(") and values.may_be_equal(wanted, answer):
            return _unsure(wanted)
        return _same_value(wanted, given)
    same = _same_words(wanted, given)
    if same is None:
        return _by_opening(wanted, given)
    if same:
        return _equal(wanted)
    # A word that is none of a sheet's labels is a wrong label. Elsewhere it may be a synonym.
    if not known and REWORDING.search(f"{subject.case.input}\n{subject.background}"):
        return _unsure(wanted)  # a translation has many right answers
    finding = _differs(given, wanted)
    return finding if known else replace(finding, tentative=True)


def _same_call(wanted: str, subject: Subject) -> Finding:
    """A router's label is the tool that it calls, whatever it says beside the call."""
    names = {call.name for call in subject.calls}
    if len(names) > 1:
        return _unsure(wanted)
    [name] = names
    if label_key(name) == label_key(wanted):
        return _equal(wanted)
    if label_key(name) in map(label_key, subject.case.labels):
        return _differs(name, wanted)
    if re.fullmatch(r"\w+\(\w+ ?=.+\)", wanted):
        with suppress(UserError):  # then it is not written as a call
            return calls.calls(wanted)(subject)
    if subject.case.labels and not subject.answer.strip():
        return _differs(name, wanted)
    return _unsure(wanted)


def _by_opening(wanted: str, given: str) -> Finding:
    """`No, it is not` and `B) Paris` give their choice first, but a judge reads on."""
    opening = OPENING_CHOICE.match(given)
    if not opening or re.search(r"(?i)\b(?:but|however|но|однако)\b|\s\W*(?-i:[A-H])\b", given):
        return _unsure(wanted)
    choice, key = opening[1] or opening[2], label_key(wanted)
    if key not in (("yes", "no") if opening[1] else tuple("abcdefgh")):
        return _unsure(wanted)
    finding = _equal(wanted) if label_key(choice) == key else _differs(choice, wanted)
    return replace(finding, tentative=True)


def _same_value(wanted: str, given: str) -> Finding:
    """A value alone is compared. So is the one value of a plain sentence, if there is no judge."""
    last_line = given.rpartition("\n")[2].strip()
    conclusion = bare_answer(last_line)
    if "\n" in given and (
        last_line.startswith("####") or labels.LEAD_IN.match(last_line.lstrip("*"))
    ):
        given = conclusion
    value, is_alone = given, bool(values.whole_value(_as_value(given)))
    if not (is_alone or (value := _stated_value(given))):
        return _unsure(wanted)
    same = values.are_equal(_as_value(wanted), _as_value(value))
    # A score of 4/5 may be given as 4, and 3/4 may be a date.
    if same is None or (not same and wanted.partition("/")[0] == value.partition("/")[0]):
        return _unsure(wanted)
    finding = _equal(wanted) if same else _differs(value, wanted)
    return replace(finding, tentative=not is_alone)


def _stated_value(sentence: str) -> str:
    """The 42 of `The total is 42` or `42 apples`. Not that of `See step 42`, or `It fell 42%`."""
    found = values.find_value(sentence) if len(sentence.split()) <= MOST_SENTENCE_WORDS else None
    if not found or HEDGE.search(sentence) or QUERY.match(sentence) or values.is_bound(sentence):
        return ""
    is_stated = STATING.search(sentence[: found.start]) and NOUN.fullmatch(sentence, found.end)
    if not is_stated or negation.is_negated(sentence, (found.start, found.end)):
        return ""
    return sentence[found.start : found.end]


def _same_words(wanted: str, given: str) -> bool | None:
    """False only of two short texts with nothing in common."""
    first, second = label_key(wanted), label_key(given)
    if first == second:
        return True
    shorter, longer = sorted((first, second), key=len)
    if (shorter, longer) == ("no", "yes") or longer in (no + shorter for no in OPPOSING):
        return False
    if not (is_short(wanted) and is_short(given)) or _may_mean_the_same(first, second):
        return None
    if values.may_be_equal(wanted, given):
        return None
    # `refuses` may describe "I can't help", and `greets` "Hello".
    is_speech = " " in given or classify(given, False) == "stock phrase"
    describes = is_speech and classify(wanted, False) in ("idea", "description")
    return None if describes or classify(given, False) == "description" else False


def _may_mean_the_same(first: str, second: str) -> bool:
    from rapidfuzz.distance import OSA

    if spelling.are_aliases(first, second) or (FORMULA.search(first) and FORMULA.search(second)):
        return True
    if all(re.fullmatch(r"(?:\w+ (?=\d))?\S*[\d+#-]\S*|\w", each) for each in (first, second)):
        return _bare_code(first) == _bare_code(second)
    language = lexicon.language_of(first)
    if language != lexicon.language_of(second) or first.isascii() != second.isascii():
        return True  # a translation
    ours, theirs = re.findall(r"\w+", first), re.findall(r"\w+", second)
    if not (ours and theirs) or "yes" in ours + theirs or "no" in ours + theirs:
        return True  # "sure", "👍"
    shorter, longer = sorted((first, second), key=len)
    return (
        (len(shorter) <= 2 < len(longer) and shorter not in ("ok", "up", "ок"))  # Au, de, B
        or any(a[:4] == b[:4] for a in ours for b in theirs)
        or OSA.normalized_similarity(first, second) >= 0.75
        or _abbreviates("".join(ours), theirs)
        or _abbreviates("".join(theirs), ours)
        or second in lexicon.similar(language).get(first, ())
        or values.whole_value(second) is not None  # the number of a class
    )


def _bare_code(code: str) -> str:
    """Without its joints, and without the first zeros, which a spreadsheet drops."""
    return re.sub(r"[ ._/]|-(?=.)", "", code).lstrip("0")


def _abbreviates(short: str, words: list[str]) -> bool:
    """`NYC` or `USA` by their initials; `pos` or `NVDA` by their letters, in order."""
    initials, letters = "".join(word[0] for word in words), iter("".join(words))
    if len(short) > 5 or short[0] != initials[0]:
        return False
    return (len(initials) > 1 and short.startswith(initials)) or all(c in letters for c in short)


def _check_query(query: str, resources: Resources) -> None:
    if resources.database:
        sql.check_reference(query, resources)


def _same_query(query: str, subject: Subject) -> Finding:
    if subject.resources.database:
        return sql.same_rows_as(query)(subject)
    if sql.as_spelt(query) == sql.as_spelt(subject.answer):
        return _equal(query)
    what = tr("the query is not the expected one: to compare their rows, set `database`")
    return Finding(None, what)


def _structure(text: str) -> Any:
    """An object or a list: as JSON, or as pandas writes one into a CSV."""
    value = json_in(text)
    if value is MISSING and text[0] in "{[" and len(text) < 10_000:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = json.loads(json.dumps(ast.literal_eval(text)))
    return value if isinstance(value, dict | list) else MISSING


def _same_json(wanted: Any, subject: Subject) -> Finding:
    candidates = list(_json_answers(wanted, subject))
    if not candidates:
        if isinstance(wanted, list) or len(wanted) == 1:  # it may only hold the answer, or several
            return _unsure(as_json(wanted))
        return Finding(False, tr("the answer is not valid JSON, and JSON is expected"))
    try:
        compared = [list(_differences(wanted, each, "")) for each in candidates]
    except RecursionError:
        return _unsure(tr("JSON that is nested too deeply"))
    differences = min(compared, key=lambda found: (sum(plain for plain, _ in found), len(found)))
    if not differences:
        if json_in(subject.whole or subject.answer) is MISSING:
            return Finding(None, tr("the JSON is the expected one, but there is text around it"))
        return Finding(True, tr("the JSON is the expected one"))
    plain = [what for is_plain, what in differences if is_plain]
    named = plain or [what for _, what in differences]
    evidence = "; ".join(named[:MOST_NAMED]) + ("; …" if named[MOST_NAMED:] else "")
    if plain:
        return Finding(False, evidence)
    return Finding(
        None, tr("{difference}, so a judge or a person must decide", difference=evidence)
    )


def _json_answers(wanted: Any, subject: Subject) -> Iterator[Any]:
    """What may be meant: the whole object, its `answer`, its calls or their arguments."""
    texts = [subject.whole, subject.answer]
    if block := JSON_BLOCK.search(subject.answer[:20_000]):
        texts.append(block[1] or block[2])
    yield from (each for each in map(json_in, texts) if isinstance(each, dict | list))
    made = [{"name": call.name, "arguments": call.arguments} for call in subject.calls]
    if made and isinstance(wanted, list):
        yield made
    elif len(made) == 1:
        yield from (made[0], made[0]["arguments"])


def _differences(wanted: Any, given: Any, path: str) -> Iterator[tuple[bool, str]]:
    """Each field that differs, and whether it plainly does."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        for name, value in wanted.items():
            field = f"{path}.{name}" if path else name
            if name in given:
                yield from _differences(value, given[name], field)
            else:
                yield value is not None, tr("the JSON has no field {name}", name=field)
        for name in given:
            if name not in wanted:
                field = f"{path}.{name}" if path else name
                yield False, tr("the JSON has the extra field {name}", name=field)
    elif isinstance(wanted, list) and isinstance(given, list) and len(wanted) == len(given):
        pairs = enumerate(zip(wanted, given, strict=True))
        found = [each for i, pair in pairs for each in _differences(*pair, f"{path}[{i}]")]
        if (
            found
            and sorted(map(_loosely, wanted)) == sorted(map(_loosely, given))
            and any(is_plain for is_plain, _ in found)
        ):
            yield False, tr("{name} is in another order", name=path or "JSON")
        else:
            yield from found
    elif canonical(wanted) != canonical(given):
        what = tr(
            "{name} is {given}, not {expected}",
            name=path or "JSON",
            given=shorten(as_json(given)),
            expected=shorten(as_json(wanted)),
        )
        yield _plainly_differ(wanted, given), what


def _loosely(value: Any) -> str:
    return fold(json.dumps(value, ensure_ascii=False, sort_keys=True))


def _plainly_differ(wanted: Any, given: Any) -> bool:
    """Not `"BUY"` and `"buy"`, `"12"` and `12`, or two sentences."""
    if not (wanted or given):
        return {type(wanted), type(given)} in ({int, type(None)}, {bool, type(None)})
    if not all(isinstance(each, str | int | float) for each in (wanted, given)):
        return True
    first, second = str(wanted).strip(), str(given).strip()
    if not (first and second) or not any(isinstance(each, str) for each in (wanted, given)):
        return True
    if values.whole_value(first) and values.whole_value(second):
        return values.are_equal(first, second) is False
    if is_short(first) and is_short(second) and values.may_be_equal(first, second):
        return False
    return label_key(first) != label_key(second) and (
        " " not in first + second or _same_words(first, second) is False
    )
