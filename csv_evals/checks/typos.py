"""A criterion that is a typo away from a named check, which must not be searched for as words."""

import re
from collections import Counter
from functools import cache
from itertools import product

from csv_evals.checks import lexicon, limits, names
from csv_evals.checks.ideas import is_known
from csv_evals.checks.patterns import lazy
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr

REGEX_SIGN = (
    r"\\b(?!oxed|egin\{)|\\[dsw](?![a-z])|\.\*.|\w{3}\.\*|^\(\?i\)"
    r"|^\^[^\W\d](?-i:[a-zа-я])|\[\w-\w+\]"
)
UNNAMED_REGEX = lazy(rf"(?i)regexp?[ =]+(.+)|(.*(?:{REGEX_SIGN}).*)")
# Real words that are one letter from a word of a check.
NOT_TYPOS = {"data", "rate", "rates", "line", "lines", "prize", "prizes", "member", "members"}
NOT_TYPOS |= {"course", "courses", "цель", "цели", "работы", "часа", "world", "worlds", "works"}


def refuse_typos(text: str) -> None:
    """Searched for as words, a misspelt check would pass every ban."""
    label, colon, value = text.partition(":")
    meant = _check_meant(text)
    if colon and not meant and (meant := _check_meant(label, with_value=True)):
        meant += value
    if pattern := UNNAMED_REGEX.fullmatch(text):
        meant = meant or f"regex: {pattern[1] or pattern[2]}"
    if meant:
        fix = tr(
            "Did you mean {meant}? To look for these very words, put them in quotes.",
            meant=shorten(meant),
        )
        raise UserError(tr('"{text}" is nearly a named check.', text=shorten(text)), fix)


def _check_meant(text: str, with_value: bool = False) -> str:
    """The check that a wording is a typo away from, or nothing."""
    name, is_negated = names.read_name(text)
    words = name.split()
    if len(words) > 5:
        return ""
    lead_in = names.LEAD_IN.match(name)
    is_alone = " " not in name[lead_in.end() if lead_in else 0 :]
    options = [(word, *_corrections(word, is_alone, with_value)) for word in words]
    _as_typed, *guesses = map(" ".join, product(*options))
    for guess in guesses:
        if check := names.find_check(guess, with_value):
            if is_negated:
                return "no " + re.sub(r"^(?:a|the) ", "", check.name)
            return check.name if name.isascii() else check.russian
        if with_value and guess in names.JUDGE_NAMES:
            return f"{guess}:"
        if not with_value and limits.is_limit(guess):
            return f"no {guess}" if is_negated else guess
    return ""


def _corrections(word: str, is_alone: bool, before_colon: bool) -> list[str]:
    """The words of checks that this one may be a typo for."""
    vocabulary = _vocabulary()
    if not 3 <= len(word) <= 30 or word in NOT_TYPOS or word in vocabulary.get(word, ()):
        return []
    near = {known for variant in _deletions(word) for known in vocabulary.get(variant, ())}
    near = {known for known in near if known[0] == word[0]}
    # A real word is meant as it stands, unless it has lost one н of two.
    may_be_real = near and not before_colon and word + "н" not in near
    if may_be_real and is_known(word, lexicon.language_of(word)):
        return []
    if not is_alone:
        return sorted(near)[:4]
    # With no other word to confirm it, a short word must have a dropped or swapped letter.
    long = 5 if before_colon else 8
    return [
        known
        for known in sorted(near)
        if (len(known) >= long and known.isascii() and not word.endswith("ed"))
        or (len(word) > 3 and not Counter(word) - Counter(known) and not known.startswith(word))
    ]


def _deletions(word: str) -> set[str]:
    """Two words that share one of these differ by a letter, or by two that changed places."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


@cache
def _vocabulary() -> dict[str, set[str]]:
    """The words of all checks, by their deletions."""
    wordings = [wording for wording, _ in names.check_wordings()]
    wordings += (*limits.relation_wordings(), *limits.unit_wordings(), *names.JUDGE_NAMES)
    by_deletion: dict[str, set[str]] = {}
    for word in {word for wording in wordings for word in wording.split() if len(word) > 2}:
        for variant in _deletions(word):
            by_deletion.setdefault(variant, set()).add(word)
    return by_deletion
