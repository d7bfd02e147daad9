"""The forms of a word: `risk` and `risks`, `убыток` and `убытки`.

Only inflections count. A stemmer would also find `position` in "positive" and `цена` in "ценный".
"""

import re
from functools import cache, lru_cache
from itertools import product
from typing import Any

from csv_evals.checks import lexicon

# British and American. A spelling that is no word does no harm, as no answer has it.
SPELLINGS = (
    (r"(?<=\w{4})([iy])z(?=e[sd]?$|ing$|ation)", r"\1s"),
    (r"(?<=\w{4})([iy])s(?=e[sd]?$|ing$|ation)", r"\1z"),
    (r"(?<=\w{3})our(?=s?$|ite|able|ed$|ing$)", "or"),
    (r"(?<=\w{2}[bilmnrv])or(?=s?$|ite|able)", "our"),
    (r"(?<=\w\w[bt])re(?=s?$)", "er"),
    (r"(?<=\w{4})ogue(?=s?$)", "og"),
    (r"(?<=\w)ae(?=[dmst])", "e"),
)
MASCULINE_ENDINGS = ("", "а", "у", "ом", "е", "ов", "ам", "ами", "ах")


@lru_cache(maxsize=100_000)
def forms(word: str) -> frozenset[str]:
    """Of a folded word, itself included. In other languages a word has only that one."""
    if re.fullmatch(r"[a-z]{2,}", word):
        spellings = {word, *(re.sub(one, other, word) for one, other in SPELLINGS)}
        return frozenset().union(*map(_english, spellings))
    if re.fullmatch(r"[а-я]{3,}|[твм]ы|я", word):
        found = _russian(word)
        if not parses(word)[0].is_known or "э" in word[1:]:  # кешбэк, кэшбэк, кэшбек
            found |= {spelling for form in found for spelling in _with_either_e(form, len(word))}
        return frozenset(found)
    return frozenset({word})


def _english(word: str) -> set[str]:
    families = lexicon.families("en")
    if len(word) < 3 and word not in families:
        return {word}
    stem = stemmer("english").stemWord
    cut = re.sub(r"(?:ie[sd]|es|ed|ing|s)$", "", word)
    guesses = {word, cut, cut + "e", cut + "y", re.sub(r"(.)\1$", r"\1", cut)}
    bases = {base for base in guesses if len(base) > 2 and stem(base) == stem(word)}
    relatives = {relative for base in (word, *bases) for relative in families.get(base, ())}
    found = {word, *relatives}
    for base in bases | relatives:
        roots = (base, base.removesuffix("e"), re.sub(r"y$", "i", base), base + base[-1])
        guesses = {root + ending for root in roots for ending in ("s", "es", "ed", "ing")}
        found |= {base, *(guess for guess in guesses if stem(guess) == stem(base))}
    if re.search(r"\w{3}(?:less|ful|ous|ive|ust)$", word):
        found.add(word + "ly")  # of other words it may be a word of its own: hardly, lately
    return found | {word + "s"} if len(word) > 3 else found


@lru_cache(maxsize=10_000)
def parses(word: str) -> list[Any]:
    """The likely readings of a Russian word, the likeliest first."""
    every = _dictionary().parse(word)
    likely = [parse for parse in every if parse.score >= every[0].score / 10]
    # As a criterion, `прибыли` is the profit and not "they arrived".
    if any(parse.tag.POS == "NOUN" for parse in likely):
        return [parse for parse in likely if parse.tag.POS not in ("VERB", "PRTF", "PRTS")]
    return likely


@lru_cache(maxsize=10_000)
def base_forms(word: str) -> frozenset[str]:
    """What a folded word might be listed under in the lexicon, itself included."""
    if not re.fullmatch(r"[а-я]{3,}", word):
        singular = (re.sub(r"(?<=\w\w[^s])s$", "", word), re.sub(r"(?<=[sxh])es$", "", word))
        return frozenset({word, *singular, re.sub(r"ies$", "y", word)})
    found = {word, *(parse.normal_form.replace("ё", "е") for parse in parses(word))}
    if not parses(word)[0].is_known:
        found.add(re.sub(r"(?:[аеиуы]|о[вм]|ами|ах)$", "", word))
    # The dictionary files `выдуманные` under its verb.
    found.add(re.sub(r"(?<=нн)(?:ая|ое|ые|ых|ой|ую|ого|ыми?)$", "ый", word))
    return frozenset(found)


@lru_cache(maxsize=10_000)
def is_homonym(word: str, form: str) -> bool:
    """Whether a form of a Russian word is more often a noun of its own: `данный`, `данные`."""
    if word == form or not re.fullmatch(r"[а-я]+ [а-я]+", f"{word} {form}"):
        return False
    wanted, found = parses(word), parses(form)[0]
    return found.tag.POS == "NOUN" and found.is_known and all(p.tag.POS != "NOUN" for p in wanted)


def _with_either_e(form: str, length: int) -> list[str]:
    """Loans are spelt with е or э. The first letter and the ending are not in doubt."""
    options = [
        "еэ" if 0 < at < min(length - 1, 8) and c in "еэ" else c for at, c in enumerate(form)
    ]
    return list(map("".join, product(*options)))


def _russian(word: str) -> set[str]:
    likely = parses(word)
    aspects = lexicon.families("ru")
    partners = [verb for parse in likely for verb in aspects.get(parse.normal_form, ())]
    verbs = [
        parse for verb in partners for parse in _dictionary().parse(verb) if "INFN" in parse.tag
    ]
    found = {
        form.word.replace("ё", "е")
        for parse in likely + verbs
        for form in parse.lexeme
        if "Supr" in form.tag or "Supr" not in parse.tag  # `лучший` is not «хороший»
    }
    nouns = [parse for parse in likely if parse.tag.POS == "NOUN"]
    # Traders' loans, such as `шорт` and `лосс`, decline as the dictionary does not expect.
    if nouns and re.search(r"[бвгдзклмнпрстфх]$", word):
        found |= {word + ending for ending in MASCULINE_ENDINGS}
    return found | {word}


@cache
def stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language)


@cache
def _dictionary() -> Any:
    from pymorphy3 import MorphAnalyzer
    from pymorphy3_dicts_ru import get_path

    return MorphAnalyzer(get_path())  # or it would search every installed package for it
