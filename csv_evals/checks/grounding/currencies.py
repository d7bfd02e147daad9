"""Which way a pair went, by what is said of one currency: the yen falls as USD/JPY rises."""

from csv_evals.checks.grounding.clauses import is_break
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import Term, unit_kind
from csv_evals.checks.grounding.vocabulary import Vocabulary

MOST_BETWEEN = 3  # words, from a subject to its verb
NOT_A_SUBJECT = frozenset({"versus", "to", "for", "of", "at", "by", "from"})


def orient(claim: Figure, vocabulary: Vocabulary) -> None:
    """Give a claim the direction of its pair, if its subject is plainly one side of that."""
    if claim.number.sign or not (claim.way or claim.heading_for) or len(claim.owners) != 1:
        return
    sides = _sides(min(claim.owners), vocabulary)
    if sides and (subject := _subject(claim)) and subject.meaning.unit in sides:
        claim.is_oriented = True
        if subject.meaning.unit == sides[1]:
            claim.way, claim.heading_for = -claim.way, -claim.heading_for


def _sides(owner: str, vocabulary: Vocabulary) -> tuple[str, str] | None:
    pairs = [(key[:3], key[3:]) for key in vocabulary.owners.get(owner, ()) if len(key) == 6]
    pairs = [pair for pair in pairs if set(map(unit_kind, pair)) == {"currency"}]
    return pairs[0] if len(pairs) == 1 else None


def _subject(claim: Figure) -> Term | None:
    """The currency just before the verb. «Курс рубля вырос» is said of either direction."""
    terms = [term for term in claim.sentence.terms if term.end <= claim.number.start]
    verb = max((at for at, term in enumerate(terms) if term.meaning.way), default=0)
    for at in reversed(range(max(verb - MOST_BETWEEN - 1, 0), verb)):
        term, lead = terms[at], terms[max(at - 2, 0) : at]
        if term.number or term.field or is_break(term):
            return None
        if unit_kind(term.meaning.unit) == "currency":
            lead = [each for each in lead if each.word != "the"][-1:]
            is_object = any(
                e.word.startswith("курс") or e.meaning.cues & NOT_A_SUBJECT for e in lead
            )
            return None if is_object else term
        if term.meaning.names:
            return None
    return None
