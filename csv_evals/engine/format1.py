"""Finding the verdicts that version 0.1.0 paid for.

It stored a judge's whole reply under a hash of the request, so the request is built again here,
byte for byte. Neither this wording nor format1_judge.md may change.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.engine.questions import Material, Question, question_on
from csv_evals.engine.replies import read_json_reply
from csv_evals.llm import Client, Request
from csv_evals.llm.request import closed_object
from csv_evals.records import Message, Verdict

DEMANDS = {
    "statement": "{text}",
    "must": "The answer must have or do this: {text}",
    "ban": "The answer must NOT have or do this (pass only if it is absent): {text}",
    "score": "Score from {scale[0]} (worst) to {scale[1]}: {text}",
}
MOST_GUESSES = 130  # covers any two differences among 15 criteria


def format1_verdicts(
    client: Client, blank: Request, material: Material, wanted: Collection[str]
) -> dict[str, Verdict]:
    """By question key. `blank` has the judge's model and parameters."""
    data = {"conversation": material.conversation, "answer": material.answer}
    user = Message("user", msgspec.json.encode(data).decode())
    for asked in islice(_guesses(material, wanted), MOST_GUESSES):
        named = {f"c{number}": question for number, question in enumerate(asked, 1)}
        lines = (
            f"{name}. " + DEMANDS[question.kind].format(text=question.text, scale=question.scale)
            for name, question in named.items()
        )
        messages = (Message("system", _instructions() + "\n".join(lines)), user)
        schema = closed_object({name: _shape(question) for name, question in named.items()})
        if reply := client.stored(replace(blank, messages=messages, schema=schema)):
            found = read_json_reply(reply.text, list(named))
            return {
                question.key: replace(verdict, call=replace(reply, text=""))
                for name, question in named.items()
                if (verdict := found.get(name)) and question.takes(verdict)
            }
    return {}


def _guesses(material: Material, wanted: Collection[str]) -> Iterator[Sequence[Question]]:
    """The sets of criteria that 0.1.0 may have asked about, the likeliest first.

    Its rules left other criteria to the judge than today's do.
    """
    criteria = [each for each in material.criteria if each.column != "expected"]
    every = list(map(question_on, criteria))
    likely = {index for index, question in enumerate(every) if question.key in wanted}
    in_doubt = [index for index, each in enumerate(criteria) if each.text[:1] != '"']
    for differences in range(len(in_doubt) + 1):
        for changed in combinations(in_doubt, differences):
            yield [every[index] for index in sorted(likely.symmetric_difference(changed))]


def _shape(question: Question) -> dict[str, Any]:
    grade: dict[str, Any] = {"verdict": {"type": "string", "enum": ["pass", "fail"]}}
    if question.kind == "score":
        low, high = question.scale
        grade = {"score": {"type": "integer", "minimum": low, "maximum": high}}
    return closed_object({"explanation": {"type": "string"}, "quote": {"type": "string"}, **grade})


@cache
def _instructions() -> str:
    return Path(__file__).with_name("format1_judge.md").read_text(encoding="utf-8")
