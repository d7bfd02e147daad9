"""Finding the cases nearest in wording to some questions, in a suite too large to show a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

CASES_SHOWN = 150  # with each batch of questions
# A question is compared with every case of a suite up to this size. In a larger one, it is
# compared with a shortlist, so that the time does not grow by cases times questions.
MOST_COMPARED = 1000
SHORTLIST = 100
STEM = re.compile(r"\b\w{1,5}")  # five letters stand for a word in any of its forms


class CaseIndex:
    def __init__(self, cases: Iterable[str]) -> None:
        self._cases = sorted(set(cases))
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for case in self._cases:
            for stem in _stems(case):
                self._by_stem[stem].append(case)

    def nearest(self, questions: Sequence[str]) -> list[str]:
        if len(self._cases) <= CASES_SHOWN:
            return self._cases
        from rapidfuzz import fuzz, process

        limit, found = CASES_SHOWN // len(questions), set[str]()
        is_large = len(self._cases) > MOST_COMPARED
        for question in questions:
            cases = self._shortlist(question) if is_large else self._cases
            matches = process.extract(question, cases, scorer=fuzz.token_set_ratio, limit=limit)
            found.update(case for case, *_ in matches)
        return sorted(found)

    def _shortlist(self, question: str) -> list[str]:
        """The cases that share the most of the question's rarest words."""
        shared, room = Counter[str](), MOST_COMPARED
        for cases in sorted((self._by_stem.get(stem, []) for stem in _stems(question)), key=len):
            shared.update(cases[:room])
            room = max(0, room - len(cases))
        return [case for case, _ in shared.most_common(SHORTLIST)]


def _stems(text: str) -> list[str]:
    return list(dict.fromkeys(STEM.findall(text.casefold())))
