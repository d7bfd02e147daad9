"""Finding words in an answer, whatever their case, spacing, Unicode form or emphasis."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from msgspec.structs import replace

from csv_evals.checks.criterion import Finding, Subject, has, lacks
from csv_evals.checks.forms import forms
from csv_evals.checks.normalize import as_shown, contains_any, fold, folded_answer, lowered
from csv_evals.checks.patterns import lazy

Span = tuple[int, int]
THOUSANDS_GAP = lazy(r"(?<=\d)(?<!\d{4}) \d{3}(?!\d)")
# Chinese, Japanese, Thai, Lao, Khmer and Burmese have no spaces; Korean glues its particles on.
UNSPACED = lazy(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
ADDRESS = lazy(r"[\w.+-]+@[\w.-]+\w|(?:https?://)?[\w.-]+\.(?:com|org|net|io|co|ru|рф)(?:/\S*\w)?")
ENDING = lazy(r"[^\W\d_]{1,90}")
PART = lazy(r"(\d+(?:[ ,]\d{3}(?!\d))*)(?:[.,](\d+))?|([^\W\d_]+)|(.)")


class Words:
    """A test for whole words: exactly these, or these in any form."""

    __slots__ = ("any_ending", "any_form", "is_sign", "joined", "keep_marks", "typed", "wanted")

    def __init__(self, typed: str, any_form: bool = False) -> None:
        self.typed, self.any_form = typed, any_form
        self.keep_marks = bool(re.search(r"(?<!\S)[*`]+(?!\S)|\(\*|\.\*", typed))  # SELECT *
        self.wanted = fold(typed, self.keep_marks)
        # Whoever bans "—" or "**" means that very sign.
        self.is_sign = not any(map(str.isalnum, self.wanted))
        joined = self.wanted.replace(" ", "").replace("-", "")
        self.joined = joined if joined.isalpha() else ""
        self.any_ending = any_form and bool(re.fullmatch(r"[^*]*[^\W\d]{3}\*", typed))  # guarant*

    def __call__(self, subject: Subject) -> Finding:
        text, spans = self.search(subject.answer)
        return found_at(text, spans, subject.answer) if spans else lacks(self.typed)

    def search(self, answer: str) -> tuple[str, list[Span]]:
        """Every place that has the words: in the answer or, failing that, in it as it is shown."""
        spans = self._spans(answer)
        if not spans and (shown := as_shown(answer)) != answer:
            return shown, self._spans(shown)
        return answer, spans

    def _spans(self, answer: str) -> list[Span]:
        if self.is_sign:
            sign = self.typed.replace("\ufe0f", "")
            return [(at, at + len(sign)) for at in places(sign, answer)] if sign else []
        text = folded_answer(answer, True) if self.keep_marks else folded_answer(answer)
        if not (self.any_form or self.wanted in text):
            return []
        ends: dict[int, int] = {}
        for start, end in self._candidates(text):
            if start not in ends and is_edge(text, start) and is_edge(text, end):
                ends[start] = end
        if ends and "." in self.wanted and ADDRESS.fullmatch(self.wanted):
            ends = {start: end for start, end in ends.items() if _is_whole(text, start, end)}
        return _trace(answer, text, sorted(ends.items())) if ends else []

    def _candidates(self, folded: str) -> list[Span]:
        size = len(self.wanted)
        spans = [(start, start + size) for start in places(self.wanted, folded)]
        if self.any_ending:
            spans = [(start, _end_of_word(folded, end)) for start, end in spans]
        if not self.any_form:
            return spans
        # Compiling costs far more than searching, and most bans are plainly absent.
        if self.may_be_in(folded):
            pattern, start = _pattern(self.wanted), -1
            while match := pattern.search(folded, start + 1):
                start = match.start()
                spans.append(match.span())
        if len(self.joined) > 3 and self._is_respelt_in(folded):
            spans += (match.span() for match in re.finditer("-?".join(self.joined), folded))
        return spans

    def may_be_in(self, folded: str) -> bool:
        """A quick test that is true of every text with the words in some form."""
        for roots in _roots(self.wanted):  # noqa: SIM110, as the loop takes half the time of `all`
            if not contains_any(folded, roots):
                return False
        return True

    def _is_respelt_in(self, folded: str) -> bool:
        """`wifi` is "Wi-Fi", and `stop loss` is "stoploss"."""
        if self.joined == self.wanted and "-" not in folded:
            return False
        joined = folded.replace("-", "").count(self.joined)
        return joined > 0 and (" " in self.wanted or joined > folded.count(self.wanted))


def _is_whole(text: str, start: int, end: int) -> bool:
    """`acme.com/help` is not "acme.com/help-old", nor `hr@acme.com` "uk.hr@acme.com"."""
    address, before = text[start:end], text[max(start - 2, 0) : start]
    goes_back = re.fullmatch(r"\w[.+-]" if "@" in address else r"\w-", before)
    return not (
        goes_back or re.match(r"[.-]\w" if "/" in address else r"\.\w", text[end : end + 2])
    )


def _end_of_word(text: str, at: int) -> int:
    ending = ENDING.match(text, at)
    return ending.end() if ending else at


def found_at(text: str, spans: Sequence[Span], answer: str) -> Finding:
    """`text` is the answer, or the answer as shown, whose pieces may not be there to mark."""
    quotes = [text[start:end] for start, end in spans]
    finding = has(quotes[0], others=quotes[1:])
    if text is answer:
        return finding
    return replace(finding, quotes=tuple(quote for quote in finding.quotes if quote in answer))


def places(piece: str, text: str) -> list[int]:
    found, at = [], -1
    while (at := text.find(piece, at + 1)) >= 0:
        found.append(at)
    return found


def _trace(answer: str, folded: str, spans: list[Span]) -> list[Span]:
    """Places in the folded text, as places in the answer."""
    lower = lowered(answer).replace("ё", "е")
    if len(lower) != len(answer) + 1:  # İ is two characters in lower case
        return list(_trace_by_letters(answer, folded, spans))
    if lower.startswith(folded):
        return spans
    moved: dict[int, int] = {}
    for piece in {folded[start:end] for start, end in spans}:
        before, after = places(piece, folded), places(piece, lower)
        if len(before) != len(after):
            return list(_trace_by_letters(answer, folded, spans))
        moved.update(zip(before, after, strict=True))
    return [(moved[start], moved[start] + end - start) for start, end in spans]


def _trace_by_letters(answer: str, folded: str, spans: Sequence[Span]) -> Iterator[Span]:
    """Folding moves spaces and signs about, but keeps letters and digits in their order."""
    origins = [at for at, each in enumerate(answer) for _ in range(_letters_in(each))] or [0]
    passed = done = 0
    for start, end in spans:
        passed += sum(map(str.isalnum, folded[done:start]))
        done = start
        letters = [at for at in range(start, end) if folded[at].isalnum()]
        first, last = (
            origins[min(n, len(origins) - 1)] for n in (passed, passed + len(letters) - 1)
        )
        yield max(first - (letters[0] - start), 0), last + end - letters[-1]


@cache
def _letters_in(character: str) -> int:
    return sum(map(str.isalnum, fold(character)))


def is_edge(text: str, at: int) -> bool:
    """Whether a word or a number may start or end here."""
    if at <= 0 or at >= len(text):
        return True
    before, after = text[at - 1], text[at]
    if before == " ":
        return not (after.isdigit() and THOUSANDS_GAP.match(text, at - 1))
    if after == " ":
        return not (before.isdigit() and THOUSANDS_GAP.match(text, at))
    if _in_word(before) and _in_word(after):
        return bool(UNSPACED.search(before + after))
    if before in ".," and after.isdigit():
        return not text[at - 2 : at - 1].isdigit()
    if after in ".," and before.isdigit():
        return not text[at + 1 : at + 2].isdigit()
    return not text.startswith("n't", at - 1)  # "can't" does not say "can"


def _in_word(character: str) -> bool:
    return character.isalnum() or character == "_" or unicodedata.category(character)[0] == "M"


@lru_cache(maxsize=100_000)
def _roots(phrase: str) -> list[list[str]]:
    """For each word or number, a few beginnings, one of which any form of it has."""
    every = (
        {form[: max(4, len(word) - 2)] for form in forms(word)} if word else {whole[0]}
        for whole, _, word, _ in PART.findall(phrase)
        if word or whole
    )
    return [[root for root in roots if root[:-1] not in roots] for roots in every]


@lru_cache(maxsize=10_000)
def _pattern(phrase: str) -> re.Pattern[str]:
    def spellings(part: re.Match[str]) -> str:
        whole, fraction, word, sign = part.groups()
        if word:
            return f"(?:{'|'.join(sorted(forms(word), key=len, reverse=True))})"
        if whole:
            grouped = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", "[ ,]?", re.sub(r"\D", "", whole))
            return grouped + (f"[.,]{fraction}" if fraction else "")
        after = phrase[part.end() : part.end() + 1]
        if sign in " -" and part.start() and after.isalpha():
            # `stop-loss`, `stop loss` and `stoploss` are one term, and so are `5 kg` and `5kg`.
            return "[ _-]?" if sign == "-" or phrase[part.start() - 1].isdigit() else "[ _-]"
        if sign == " " and after.isdigit() and phrase[part.start() - 1].isalpha():
            return "[ -]?"  # S&P500
        return "[ /-]{0,3}" if sign == "/" and after.isalpha() else re.escape(sign)  # EURUSD

    return re.compile(PART.sub(spellings, phrase))
