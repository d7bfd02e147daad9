"""In a short input, a number, date or time that the answer gives with the label of another."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from csv_evals.checks.grounding.lexicon import Term, find_terms
from csv_evals.checks.grounding.prose import SENTENCE_END
from csv_evals.checks.grounding.text import Span, Text
from csv_evals.checks.grounding.weighing.keywords import keyword
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr

LONGEST_INPUT = 700  # characters; in a longer one, a word is too often there by chance
LONGEST_SENTENCE = 400
CLAUSE_END = lazy(r"[,;] |,(?=\")|\}| / | (?:and|и) ")

BEFORE_UNIT = lazy(r"(?:\d[ -]?|/ ?|\b(?:a|per|one)[ -])$")

Label = dict[str, str]  # words, by their keywords


def other_label(said: Span, answer: Text, own: Span, rivals: Sequence[Span], data: Text) -> str:
    """As in "the taker fee is 0.02%", from "maker fee 0.02%, taker fee 0.05%".

    `own` has the value that is said. `rivals` are of its kind, and the answer leaves them out.
    """
    if len(data.original) > LONGEST_INPUT or not rivals:
        return ""
    start, end = _sentence(said, answer)
    if end - start > LONGEST_SENTENCE:
        return ""
    words = _label(answer, start, end).keys()
    beside = _label(answer, *_clause(said, answer, start, end)).keys()
    for rival in rivals:
        ours, its = _label_against(own, rival, data), _label_against(rival, own, data)
        shared = [
            word
            for key, word in its.items()
            if key in beside and key not in ours and _counts(data)[key] <= 1
        ]
        unsaid = ours.keys() - its.keys()
        if shared and unsaid and words.isdisjoint(unsaid):
            return _given_for(rival, shared, said, answer, data)
    return ""


def swapped_labels(said: Span, answer: Text, own: Span, twin: Span, its: Span, data: Text) -> str:
    """Two numbers, each with the other's label. The answer's `twin` has the value of `its`."""
    if len(data.original) > LONGEST_INPUT:
        return ""
    ours, theirs = _label_against(own, its, data), _label_against(its, own, data)
    here, there = words_beside(said, answer), words_beside(twin, answer)
    for_us, for_them = ours.keys() - theirs.keys(), theirs.keys() - ours.keys()
    if here & for_us or there & for_them or not (here & for_them and there & for_us):
        return ""
    return _given_for(
        its, [theirs[key] for key in theirs if key in here & for_them], said, answer, data
    )


def _given_for(right: Span, words: list[str], said: Span, answer: Text, data: Text) -> str:
    return tr(
        'the input has {right} for "{words}", not {number}',
        right=data.quote(right),
        words=" ".join(words),
        number=answer.quote(said),
    )


def words_around(span: Span, text: Text) -> frozenset[str]:
    """The keywords of its sentence."""
    start, end = _sentence(span, text)
    start, end = max(start, span.start - LONGEST_SENTENCE), min(end, span.end + LONGEST_SENTENCE)
    return frozenset(_label(text, start, end))


def words_beside(span: Span, text: Text) -> frozenset[str]:
    """The keywords of its clause."""
    return frozenset(_label(text, *_clause(span, text, *_sentence(span, text))))


def _label_against(span: Span, other: Span, data: Text) -> Label:
    """The words of its sentence or, if the other is in that too, of its clause."""
    start, end = _sentence(span, data)
    if start <= other.start < end:
        start, end = _clause(span, data, start, end)
    return _label(data, start, end)


def _clause(span: Span, text: Text, start: int, end: int) -> tuple[int, int]:
    stops = list(CLAUSE_END.finditer(text.folded, start, end))
    return (
        max((stop.end() for stop in stops if stop.end() <= span.start), default=start),
        min((stop.start() for stop in stops if stop.start() >= span.end), default=end),
    )


@lru_cache(maxsize=2)
def _counts(text: Text) -> Counter[str]:
    return Counter(map(_key, find_terms(text.folded, text.original, 0, len(text.folded))))


def _label(text: Text, start: int, end: int) -> Label:
    terms = find_terms(text.folded, text.original, start, end)
    words = (term for term in terms if term.word.isalpha() and not _is_unit(term, text))
    words = (term for term in words if term.start not in _within_dates(text))
    label = {}
    for term in words:
        if text.folded.endswith("check-", 0, term.start):  # here "in" and "out" tell them apart
            label[f"check-{term.word}"] = f"check-{term.word}"
        elif _key(term) and len(term.word) > 2:
            label[_key(term)] = term.word
    return label


def _is_unit(term: Term, text: Text) -> bool:
    """Not the "day" of "day rate"."""
    if term.word in ("day", "night"):
        return bool(BEFORE_UNIT.search(text.folded, max(term.start - 5, 0), term.start))
    return bool(term.meaning.unit)


@lru_cache(maxsize=4)
def _within_dates(text: Text) -> set[int]:
    return {at for date in text.dates for at in range(date.start, date.end)}


def _key(term: Term) -> str:
    return "total" if "total" in term.meaning.cues else keyword(term)


def _sentence(span: Span, text: Text) -> tuple[int, int]:
    ends = _sentence_ends(text)
    at = bisect_right(ends, span.start)
    return ends[at - 1], ends[at]


@lru_cache(maxsize=4)
def _sentence_ends(text: Text) -> list[int]:
    return [0, *(stop.end() for stop in SENTENCE_END.finditer(text.original)), len(text.original)]
