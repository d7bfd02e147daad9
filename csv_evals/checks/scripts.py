"""A name in the other alphabet: «Авито» and Avito, SMS and «СМС»."""

import re
from functools import lru_cache

from csv_evals.checks.patterns import lazy

SOUNDS = str.maketrans(
    dict(zip("бвгджзйклмнпрстфхцчшщ", "bvgdjzaklmnprstfhssss", strict=True))
    | dict.fromkeys("аеёиоуыэюяeiouy", "a")
    | {"ь": "", "ъ": "", "w": "v", "q": "k", "x": "ks"}
)
PAIRS = {"ph": "f", "sh": "s", "ch": "s", "kh": "h", "zh": "j", "ts": "s", "th": "t", "дж": "j"}
CYRILLIC_NAME = lazy(r"\b[А-ЯЁ][А-яЁё]{2,}")
CYRILLIC_WORD = lazy(r"\b[А-яЁё]{5,}")
LATIN_NAME = lazy(r"\b[A-Z][A-Za-z]{2,}")


def in_other_script(typed: str, answer: str) -> str:
    """A word of the answer that sounds like the typed one. That may be chance."""
    is_latin = typed.isascii()
    word = max(typed.split(), key=len)
    if (is_latin and answer.isascii()) or not word.isalpha() or len(word) < 3:
        return ""
    wanted = _sounds(word)
    is_long = min(map(len, wanted)) > 5  # then it is seldom chance, and needs no capital
    if " " in typed and not is_long:
        return ""
    pattern = (CYRILLIC_WORD if is_long else CYRILLIC_NAME) if is_latin else LATIN_NAME
    return next((each for each in pattern.findall(answer) if _sounds(each) & wanted), "")


@lru_cache(maxsize=10_000)
def _sounds(word: str) -> set[str]:
    """All vowels sound alike, a last one may be a Russian ending, c is k or s, and w is v or u."""
    word = word.lower()
    for pair, sound in PAIRS.items():
        word = word.replace(pair, sound)
    spellings = (word.replace("c", c).replace("w", w).translate(SOUNDS) for c in "ks" for w in "vu")
    return {re.sub(r"(.)\1+", r"\1", each).removesuffix("a") for each in spellings}
