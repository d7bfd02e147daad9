"""A case's result, packed for `run_info`: its verdicts in the clear, and its findings sealed.

Findings are whatever may quote an answer. They come first, as one part for each different
answer, and a dot follows each part.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from csv_evals.records import Answer, Attempt, Case, CaseResult, Record, Verdict
from csv_evals.results.format import LONGEST_RESULT, NO_CASE, compress, decompress, pack
from csv_evals.results.sealing import seal, unseal

SHORT_FINDINGS = 300  # bytes; shorter ones are not worth compressing

# The key that seals what was found in an answer. None leaves its findings out.
KeyOf = Callable[[Answer | None], str | None]


class Findings(Record, frozen=True, array_like=True):
    """The parts of an attempt that may quote its answer."""

    machine_reason: str
    human_reason: str
    outcomes: list[tuple[str, tuple[str, ...], str]] = []  # each one's evidence, quotes, question
    material: str = ""
    verdicts: dict[str, Verdict] = {}


_encode = msgspec.json.Encoder().encode
_decode_findings = msgspec.json.Decoder(list[Findings]).decode


def pack_result(result: CaseResult, key_of: KeyOf, room: int = LONGEST_RESULT) -> str:
    """Detail that has no room is dropped."""
    if len(packed := _pack_sealed(result, key_of)) > room:
        for smaller in _with_less_detail(result):
            if len(packed := _pack_sealed(smaller, key_of)) <= room:
                break
    return packed


def pack_unsealed(result: CaseResult) -> str:
    """As format 2 had it, for a result that holds no texts."""
    return pack(replace(result, case=NO_CASE))


def _pack_sealed(result: CaseResult, key_of: KeyOf) -> str:
    earlier, attempts = result.earlier, list[Attempt]()
    by_answer: dict[str, tuple[Answer | None, list[Findings]]] = {}
    for attempt in (*result.attempts, earlier.shown) if earlier else result.attempts:
        fingerprint = attempt.answer_fingerprint
        bare, findings = _split_findings(attempt, fingerprint, is_first=not attempts)
        attempts.append(bare)
        by_answer.setdefault(fingerprint, (attempt.answer, []))[1].append(findings)
    if earlier:
        case = Case(earlier.case.id, fingerprint=earlier.case.fingerprint)
        earlier = replace(earlier, case=case, attempts=(attempts.pop(),))
    body = pack(replace(result, case=NO_CASE, attempts=tuple(attempts), earlier=earlier))
    body = f"{result.attempts[0].answer_fingerprint}:{body}"
    parts = []
    for answer, found in by_answer.values():
        data, key = _encode(found), key_of(answer)
        data = data if len(data) < SHORT_FINDINGS else compress(data)
        parts.append("" if key is None else seal(data, _salted(key, body)))
    return ".".join([*parts, body])


def _salted(key: str, body: str) -> str:
    """Salt the key with the checksum that ends the body, so that two runs do not share one."""
    return body[-8:] + key


def _split_findings(attempt: Attempt, fingerprint: str, is_first: bool) -> tuple[Attempt, Findings]:
    """An attempt without any text that may quote its answer, and that text.

    The first answer's fingerprint is left out too, so that equal rows share one cached packing.
    """
    outcomes, found = [], []
    for each in attempt.outcomes:
        outcomes.append(replace(each, evidence="", quotes=(), question=""))
        found.append((each.evidence, each.quotes, each.question))
    reasons = attempt.machine_reason, attempt.human_reason
    bare = Attempt(
        attempt.answer and _without_text(attempt.answer, "" if is_first else fingerprint),
        attempt.machine_result,
        "" if fingerprint or outcomes else attempt.machine_reason,  # why there is no answer
        tuple(outcomes),
        attempt.judge_calls and tuple(map(_without_text, attempt.judge_calls)),
        attempt.human_result,
        attempt.human_reason and "…",  # `Attempt.result` asks only whether there is one
        attempt.unclear_verdict,
    )
    return bare, Findings(*reasons, found, attempt.material, attempt.verdicts)


def _without_text(answer: Answer, whole: str = "") -> Answer:
    return replace(answer, text="", thinking="", body=None, context="", tool_calls=(), whole=whole)


def _with_less_detail(result: CaseResult) -> Iterator[CaseResult]:
    def brief(attempt: Attempt) -> Attempt:
        outcomes = (replace(o, evidence="", quotes=(), reading="") for o in attempt.outcomes)
        return replace(attempt, outcomes=tuple(outcomes), machine_reason="")

    result, shown = replace(result, earlier=None), result.shown
    yield result
    attempts = tuple(each if each is shown else brief(each) for each in result.attempts)
    yield replace(result, attempts=attempts)
    attempts = tuple(replace(each, verdicts={}, material="") for each in attempts)
    yield replace(result, attempts=attempts)
    bare = tuple(replace(each, outcomes=()) for each in attempts)
    yield replace(result, attempts=bare, baseline=(), changed=())


def with_findings(
    result: CaseResult, packed: str, keys_of: Callable[[str], Sequence[str]], missing: str
) -> tuple[CaseResult, bool]:
    """Unseal the findings of an unpacked result, and say whether all of them opened.

    `keys_of` gives the keys to try for an answer. Where none fits, the reason is `missing`.
    """
    *sealed, body = packed.split(".")
    earlier, is_whole = result.earlier, True
    attempts = [*result.attempts, *(earlier.attempts if earlier else ())]
    places_of: dict[str, list[int]] = {}
    for place, attempt in enumerate(attempts):
        places_of.setdefault(attempt.answer_fingerprint, []).append(place)
    for (answer, places), part in zip(places_of.items(), sealed, strict=False):
        tries = (_unseal(part, _salted(key, body)) for key in keys_of(answer))
        found = next((each for each in tries if len(each) == len(places)), None)
        is_whole &= found is not None
        for number, place in enumerate(places):
            bare = attempts[place]
            blank = Findings(bare.machine_reason or missing, bare.human_reason and missing)
            attempts[place] = _with_findings(bare, found[number] if found else blank)
    own = len(result.attempts)
    earlier = earlier and replace(earlier, attempts=tuple(attempts[own:]))
    return replace(result, attempts=tuple(attempts[:own]), earlier=earlier), is_whole


def _unseal(sealed: str, key: str) -> list[Findings]:
    with suppress(ValueError, zlib.error):
        data = unseal(sealed, key)
        return _decode_findings(data if data.startswith(b"[") else decompress(data))
    return []


def _with_findings(attempt: Attempt, found: Findings) -> Attempt:
    outcomes = list(attempt.outcomes)
    for place, (evidence, quotes, question) in enumerate(found.outcomes[: len(outcomes)]):
        outcomes[place] = replace(
            outcomes[place], evidence=evidence, quotes=quotes, question=question
        )
    return replace(
        attempt,
        machine_reason=found.machine_reason,
        human_reason=found.human_reason,
        outcomes=tuple(outcomes),
        material=found.material,
        verdicts=found.verdicts,
    )
