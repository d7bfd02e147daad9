"""The words on each side of a number, as far as the next one."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import (
    NOTHING,
    SPELT_OUT,
    UNKNOWN,
    Term,
)
from csv_evals.checks.patterns import lazy

AXES = {axis: attrgetter(axis) for axis in ("owners", "moments")}
CUES = attrgetter("meaning.cues")
PLURAL = lazy(
    r"(?!(?:this|towards|unless|across|holds|looks|remains|marks|acts|opens|seems|fails|signals"
    r"|protects|puts|keeps|means|suggests|shows|gives)$)[a-z]{3,}s|[а-я]{3,}(?:ов|ев|ей|ий|ок)"
)
PLAIN = frozenset({"filler", "at", "about", "break", "move", "latest", "by", "for", "to"})
COMPARING = frozenset({"versus", "over", "under", "from"})
# Words that may stand between a field or a verb and its number.
JOINING = frozenset(
    {"filler", "about", "almost", "of", "by", "for", "pronoun", "latest", "average"}
)


class Clause:
    """The terms on each side of a number, as far as its neighbours."""

    def __init__(self, figure: Figure, before: list[Term], following: list[Term], last: bool):
        self.figure, self.before = figure, before
        self.is_first, self.is_last = False, last
        if following and following[0].word == ")" and before and before[-1].word == "(":
            following = following[not figure.is_percent :]  # "the high (530) came on Tuesday"
        end = next((at for at, t in enumerate(following) if is_break(t)), len(following))
        self.after = following[:end]
        # Words that run straight into the next number may be that one's.
        is_ended = last or end < len(following) or _leads_on(self.after)
        self.is_closed = is_ended or any(term.word == "(" for term in self.after)
        compared = (at for at, term in enumerate(self.after) if compares(term))
        split = next(compared, len(self.after))
        self.own_after, self.compared = self.after[:split], self.after[split:]
        if not is_ended:
            opened = (
                at for at, t in enumerate(self.own_after) if t.word == "(" or "to" in t.meaning.cues
            )
            self.own_after = self.own_after[: next(opened, None)]
        self.noun = self._noun(bool(is_ended))
        taken = split if self.compared else end if is_ended else int(self.noun is not None)
        self.rest = following[taken:]

    def _noun(self, is_ended: bool) -> Term | None:
        """The word that says what the number is: "a 3% gain", but not the vol of "128 vol 120"."""
        if not self.after or not (self.after[0].field or self.after[0].meaning.way):
            return None
        first, others = self.after[0], self.after[1:]
        is_label = all(t.word != "(" and (joins(t) or "at" in t.meaning.cues) for t in others)
        if is_ended or first.meaning is SPELT_OUT:
            return first
        if is_label and not (others and "at" in others[0].meaning.cues and first.meaning.way):
            return None
        return None if first.field and any(term.field for term in self.before[-3:]) else first


def is_break(term: Term) -> bool:
    return "break" in term.meaning.cues


def compares(term: Term) -> bool:
    return not term.meaning.cues.isdisjoint(COMPARING)


def _leads_on(terms: list[Term]) -> bool:
    """As in "5 on Monday to 6"."""
    cues = terms[-1].meaning.cues if terms else NOTHING
    opens = terms[0].meaning.cues if terms else NOTHING
    return "for" in opens and len(terms) < 5 and not cues.isdisjoint(("to", "from", "versus"))


def is_unknown(term: Term) -> bool:
    if term.meaning is not UNKNOWN or term.owners or term.moments or term.field:
        return False
    return term.word.isalpha() and len(term.word) > 1


def joins(term: Term) -> bool:
    meaning = term.meaning
    if (
        term.owners
        or term.moments
        or term.number
        or meaning.period
        or meaning.unit
        or meaning.weekday
    ):
        return True
    return not (meaning.cues.isdisjoint(JOINING) and term.word.isalpha()) and not is_break(term)


def named(terms: Iterable[Term], axis: str) -> frozenset[Any]:
    found = NOTHING
    for names in filter(None, map(AXES[axis], terms)):
        found = found | names if found else names
    return found


def cues_of(terms: list[Term]) -> frozenset[str]:
    return NOTHING.union(*map(CUES, terms))
