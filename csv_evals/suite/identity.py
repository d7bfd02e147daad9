"""Finding a case again: by its input, and then by its id."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from csv_evals.records import Column, Message, fingerprint, text_fingerprint

NO_ANSWER = "none"  # in place of a fingerprint; an empty answer from a model has one


class Parts(NamedTuple):
    """The hashes that make up a case's fingerprint, `INPUTCRITERIA[-COLUMNS-VALUES]`."""

    input: str  # with the history and the attachment
    criteria: str
    columns: str = ""  # the names of the person's columns that reach the model
    values: str = ""  # and their cells


class Identity(NamedTuple):
    """What a row, a result or a review is recognised by."""

    id: str
    case: str  # fingerprints
    answer: str = ""


def case_fingerprint(
    text: str,
    history: Sequence[Message],
    attachment: str,
    criteria: tuple[tuple[Column, str], ...],
    used: Mapping[str, str],
) -> str:
    """Stores and results files hold these, so the recipe must not change."""
    found = fingerprint(text_fingerprint(text), history, attachment, length=8) + _hash(criteria)
    if not used:
        return found
    values = text_fingerprint("\0".join(used.values()))
    return f"{found}-{fingerprint(list(used), length=4)}-{values}"


@lru_cache(maxsize=256)
def _hash(criteria: tuple[tuple[Column, str], ...]) -> str:
    return text_fingerprint("\n".join(f"{column}: {cell}" for column, cell in criteria))[:8]


def parts_of(case: str) -> Parts:
    head, *rest = case.split("-", 2)
    return Parts(head[:8], head[8:], *rest)


def same_input(old: str, new: str) -> bool:
    """A prompt that starts to use another column does not make its cases other ones."""
    if old == new:
        return True
    before, after = parts_of(old), parts_of(new)
    if before.input != after.input:
        return False
    return before.columns != after.columns or before.values == after.values


def same_criteria(old: str, new: str) -> bool:
    return old == new or parts_of(old).criteria == parts_of(new).criteria


def same_case(old: str, new: str) -> bool:
    return same_input(old, new) and same_criteria(old, new)


def _everything(each: Identity) -> Hashable:
    return each


def _id_alone(each: Identity) -> Hashable:
    """The last resort, for a case whose input was edited."""
    return each.id


def _input(each: Identity) -> tuple[str, str, str]:
    parts = parts_of(each.case)
    return parts.input, parts.columns, parts.values


def _answered(each: Identity) -> Hashable:
    """Rows that differ only in their answers are told apart by those, whatever their ids."""
    return each if each.answer in ("", NO_ANSWER) else (each.case, each.answer)


# Each rule gives what must be equal. The closest match comes first.
Rule = Callable[[Identity], Hashable]
BY_CASE: tuple[Rule, ...] = (
    lambda each: (each.id, each.case),
    lambda each: (each.case, each.answer),
    lambda each: each.case,
    lambda each: (each.id, _input(each)),
    lambda each: (_input(each), each.answer),
    _input,
    lambda each: (each.id, parts_of(each.case).input),
    lambda each: parts_of(each.case).input,
)
BY_ANSWER: tuple[Rule, ...] = (
    _everything,
    lambda each: (each.case, each.answer),
    lambda each: (each.id, _input(each), each.answer),
    lambda each: (_input(each), each.answer),
    *BY_CASE,
)


def match(old: Sequence[Identity], new: Sequence[Identity]) -> dict[int, int]:
    """For the place of each new case, that of the old one that it is. Each is used once."""
    pairs: dict[int, int] = {}
    free, waiting = list(range(len(old))), list(range(len(new)))
    for rule in (_everything, _answered, *BY_CASE, _id_alone):
        if not (free and waiting):
            break
        candidates: dict[Hashable, deque[int]] = {}
        for place in free:
            candidates.setdefault(rule(old[place]), deque()).append(place)
        for place in waiting:
            found = candidates.get(rule(new[place]))
            if found and (rule is _id_alone or same_input(old[found[0]].case, new[place].case)):
                pairs[place] = found.popleft()
        taken = set(pairs.values())
        free = [place for place in free if place not in taken]
        waiting = [place for place in waiting if place not in pairs]
    return pairs


def owners(reviews: Sequence[Identity], cases: Sequence[Identity]) -> Iterator[str | None]:
    """The id of the case that each review is about. One case may have many reviews."""
    ids = {case.id for case in cases} if reviews else set()
    indexes: dict[Rule, dict[Hashable, Identity]] = {}

    def owner(review: Identity) -> str | None:
        for rule in BY_ANSWER:
            if rule not in indexes:
                indexes[rule] = {rule(case): case for case in reversed(cases)}
            if (case := indexes[rule].get(rule(review))) and same_input(review.case, case.case):
                return case.id
        return review.id if review.id in ids else None

    return map(owner, reviews)
