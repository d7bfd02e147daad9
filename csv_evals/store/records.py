"""Cases' results. Each distinct one is stored once, and so is each long text in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from typing import Any

import msgspec

from csv_evals.language import tr, translatable
from csv_evals.records import Attempt, Case, CaseResult, Result
from csv_evals.store import Store, as_list, warn_of_damage

LONG_TEXT = 2000  # characters
SHARED = b"T"  # opens a record whose long texts are in `texts`
DIGEST = re.compile("[0-9a-f]{32}")
DAMAGED = translatable("its record in the store is damaged; run it again")

_encode = msgspec.json.encode
_decode = msgspec.json.Decoder(CaseResult).decode


def save_results(store: Store, results: Iterable[CaseResult]) -> list[int]:
    """Returns their record numbers."""

    @cache
    def save_text(text: str) -> str:
        digest = _digest(body := text.encode()).hex()
        store.execute("INSERT OR REPLACE INTO texts VALUES (?, ?)", (digest, body))
        return digest

    def without_texts(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: without_texts(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [without_texts(each) for each in value]
        is_long = isinstance(value, str) and len(value) > LONG_TEXT
        return {"$text": save_text(value)} if is_long else value

    digests = []

    def rows() -> Iterator[tuple[bytes, str, bytes]]:
        for result in results:
            if _has_long_text(result):
                body = SHARED + _encode(without_texts(msgspec.to_builtins(result)))
            else:
                body = _encode(result)
            digests.append(digest := _digest(body))
            yield digest, result.case.id, body

    (last,) = store.execute("SELECT coalesce(max(number), 0) FROM records").fetchone()
    # Writing the body again mends a damaged copy of it.
    insert = (
        "INSERT INTO records VALUES (NULL, ?1, ?2, ?3)"
        " ON CONFLICT (digest) DO UPDATE SET body = ?3 WHERE body != ?3"
    )
    store.executemany(insert, rows())
    new = dict(store.execute("SELECT digest, number FROM records WHERE number > ?", (last,)))
    find = "SELECT number FROM records WHERE digest = ?"
    return [new.get(digest) or store.execute(find, (digest,)).fetchone()[0] for digest in digests]


def _has_long_text(result: CaseResult) -> bool:
    case = result.case
    texts = [case.input, case.attachment, *case.variables.values()]
    texts += [turn.content for turn in case.history] + [cell for _, cell in case.criteria]
    texts += [attempt.output for attempt in result.attempts]
    return max(map(len, texts)) > LONG_TEXT


def load_results(store: Store, numbers: Sequence[int]) -> tuple[CaseResult, ...]:
    rows = store.execute(
        # CROSS JOIN keeps the order.
        "SELECT case_id, digest, body FROM json_each(?) CROSS JOIN records ON number = value",
        (as_list(numbers),),
    )
    return tuple(_read(store, rows))


def results_of_case(store: Store, case_id: str) -> Iterator[CaseResult]:
    """Of any suite, the newest first."""
    query = "SELECT case_id, digest, body FROM records WHERE case_id = ? ORDER BY number DESC"
    return _read(store, store.execute(query, (case_id,)))


def _read(store: Store, rows: Iterable[tuple[str, bytes, bytes]]) -> Iterator[CaseResult]:
    texts: dict[str, str] = {}

    def with_texts(value: Any) -> Any:
        if isinstance(value, list):
            return [with_texts(each) for each in value]
        if not isinstance(value, dict):
            return value
        digest = value.get("$text")  # a tool's arguments may have this key too
        if not (isinstance(digest, str) and DIGEST.fullmatch(digest)):
            return {name: with_texts(each) for name, each in value.items()}
        if digest not in texts:
            row = store.execute("SELECT text FROM texts WHERE digest = ?", (digest,)).fetchone()
            texts[digest] = _checked(row[0] if row else b"", bytes.fromhex(digest)).decode()
        return texts[digest]

    for case_id, digest, body in rows:
        try:
            if _checked(body, digest).startswith(SHARED):
                yield msgspec.convert(with_texts(msgspec.json.decode(body[1:])), CaseResult)
            else:
                yield _decode(body)
        except ValueError:
            warn_of_damage()
            yield CaseResult(Case(case_id), (Attempt(None, Result.ERROR, tr(DAMAGED)),))


def _digest(body: bytes) -> bytes:
    return sha256(body).digest()[:16]


def _checked(body: bytes, digest: bytes) -> bytes:
    """SQLite does not notice a changed byte inside a value."""
    if not isinstance(body, bytes) or _digest(body) != digest:
        raise ValueError("damaged")
    return body
