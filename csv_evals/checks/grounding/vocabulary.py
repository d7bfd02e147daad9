"""The owners, fields and moments that an input has, and how an answer's words name them."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from functools import cached_property

from csv_evals.checks.grounding.dates import MONTHS, Moment
from csv_evals.checks.grounding.labels import SMALL_WORDS, key_of
from csv_evals.checks.grounding.lexicon import NOTHING, Term, lexicon, stem

MOST_SHARING = 200  # owners; a word that more of them have names none


class Vocabulary:
    def __init__(self) -> None:
        self.owners: dict[str, frozenset[str]] = {}  # each with the keys that name it
        self.fields: set[str] = set()
        self.abbreviations: set[str] = set()
        self.moments: set[Moment] = set()
        self._by_keys: dict[frozenset[str], str] = {}
        self._by_key: dict[str, list[str]] = defaultdict(list)
        self._nouns: dict[str, str] = {}

    def add_owner(self, names: tuple[str, ...], keys: frozenset[str]) -> str:
        """The name that the owner goes by."""
        if len(names) > 1 and self.owners.get(names[0]) == frozenset(names[:1]):
            return names[0]  # a ticker that another table gave alone
        if keys not in self._by_keys:
            name = min(names, key=lambda each: not (each.isupper() and each in keys))
            name = " ".join(names) if name in self.owners else name
            self._by_keys[keys] = name
            self.owners[name] = keys
            for key in keys:
                self._by_key[key].append(name)
        return self._by_keys[keys]

    def may_know(self, word: str) -> bool:
        """A quick test that is true of every word that names an owner, a field or a month."""
        return word in MONTHS or (root := stem(word)) in self._by_key or root in self.fields

    def keys(self, term: Term) -> frozenset[str]:
        """Those by which a term may name an owner."""
        if names := term.meaning.names:
            return frozenset(name for name in names if name in self._by_key)
        if not self._by_key or not term.meaning.cues.isdisjoint(SMALL_WORDS):
            return NOTHING
        key = key_of(term)
        return frozenset({key}) if key in self._by_key else NOTHING

    def owners_named(self, words: list[frozenset[str]], is_name: bool) -> frozenset[str]:
        """Those that the most of the words fit. Ordinary words must make up half of a name."""
        scores: dict[str, int] = defaultdict(int)
        for keys in dict.fromkeys(words):
            sharing = [self._by_key.get(key, ()) for key in keys]
            for name in {name for each in sharing if len(each) < MOST_SHARING for name in each}:
                scores[name] += 1
        best = max(scores.values(), default=0)
        found = frozenset(
            name
            for name, score in scores.items()
            if score == best and (is_name or score * 2 >= len(self.owners[name]))
        )
        return NOTHING if len(found) == len(self.owners) > 2 else found

    def is_ticker(self, owner: str) -> bool:
        return not lexicon().currencies.keys().isdisjoint(self.owners.get(owner, ()))

    def is_known(self, owner: str) -> bool:
        """Whether it is a ticker, or looks like one."""
        return self.is_ticker(owner) or (owner.isupper() and owner.isascii())

    def currency(self, owner: str) -> str:
        """That which the owner is quoted in, if it is known."""
        if pair := re.fullmatch(r"[A-Z]{3,5}[-/_]?(USD|RUB|EUR|GBP|TRY|CAD|CHF|JPY)[TC]?", owner):
            return pair[1]
        known = lexicon().currencies
        found = {known[key] for key in self.owners.get(owner, ()) if key in known}
        return found.pop() if len(found) == 1 else ""

    def field_of_noun(self, noun: str) -> str:
        """The input's field that a noun spells out: `reb` for rebounds."""
        if noun not in self._nouns:
            fits = [
                short
                for short in sorted(self.abbreviations, key=lambda short: (-len(short), short))
                if len(noun) > len(short) and re.match(".*".join(short), noun)
            ]
            self._nouns[noun] = stem(fits[0]) if fits else ""
        return self._nouns[noun]

    @cached_property
    def _moments_by_part(self) -> dict[object, frozenset[Moment]]:
        parts: dict[object, set[Moment]] = defaultdict(set)
        for moment in self.moments:
            year, month, day, minute = moment
            for part in ((year, month, day), (0, month, day), (year, month, 0), (year, 0, 0)):
                parts[part].add(moment)
            parts[0, month, 0].add(moment)
            parts["day", day].add(moment)
            parts["minute", minute].add(moment)
            if not month:
                parts["weekday", day].add(moment)  # it has no date
            with suppress(ValueError):
                parts["weekday", date(year, month, day).isoweekday()].add(moment)
        return {part: frozenset(found) for part, found in parts.items()}

    @cached_property
    def latest(self) -> frozenset[Moment]:
        return frozenset({max(self.moments)}) if len(self.moments) > 1 else NOTHING

    def moments_at(self, *parts: object) -> frozenset[Moment]:
        """A part is a day, `("minute", n)` or `("weekday", n)`. Naming all moments names none."""
        if len(self.moments) < 2:
            return NOTHING
        found = [self._moments_by_part.get(part, NOTHING) for part in parts]
        moments = found[0] if len(found) == 1 else NOTHING.union(*found)
        return NOTHING if len(moments) == len(self.moments) else moments
