"""A judge's verdicts, one for each question about an answer."""

import time
from collections.abc import Collection, Mapping

import msgspec

from csv_evals.records import Answer, Record, Verdict
from csv_evals.store import Store, decoded, transaction


class Kept(Record, frozen=True):
    """An answer or a question of a run that is waiting for a chat's reply."""

    answer: Answer | None = None
    since: float = 0.0  # for a question: verdicts older than this do not count


_verdict = msgspec.json.Decoder(Verdict)
_kept = msgspec.json.Decoder(Kept)


def find_verdicts(store: Store, material: str, since: Mapping[str, float]) -> dict[str, Verdict]:
    """`since` has the questions to look for, each with the time of the oldest verdict to reuse."""
    query = "SELECT question, at, verdict FROM verdicts WHERE material = ?"
    return {
        question: verdict
        for question, at, body in store.execute(query, (material,)).fetchall()
        if question in since and at >= since[question] and (verdict := decoded(_verdict, body))
    }


def save_verdicts(store: Store, material: str, verdicts: Mapping[str, Verdict]) -> None:
    if verdicts:
        now = time.time()
        rows = [(material, key, now, msgspec.json.encode(each)) for key, each in verdicts.items()]
        with transaction(store):
            store.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", rows)


def restore_verdicts(store: Store, material: str, verdicts: Mapping[str, Verdict]) -> None:
    """Save verdicts from a results file. They count as older than any run, and replace none."""
    rows = [(material, key, msgspec.json.encode(each)) for key, each in verdicts.items()]
    store.executemany("INSERT OR IGNORE INTO verdicts VALUES (?, ?, 0, ?)", rows)


def forget_reply(store: Store, request: str) -> None:
    store.execute("DELETE FROM answers WHERE request = ?", (request,))


def has_format1_replies(store: Store) -> bool:
    return store.execute("SELECT 1 FROM format1_judged").fetchone() is not None


def is_failing(store: Store, judge: str) -> bool:
    query = "SELECT 1 FROM failing_judges WHERE judge = ?"
    return store.execute(query, (judge,)).fetchone() is not None


def set_failing(store: Store, judge: str, failing: bool) -> None:
    if failing:
        store.execute("INSERT OR IGNORE INTO failing_judges VALUES (?)", (judge,))
    else:
        store.execute("DELETE FROM failing_judges WHERE judge = ?", (judge,))


def load_kept(store: Store, sheet: str) -> dict[str, Kept]:
    rows = store.execute("SELECT key, kept FROM chat_kept WHERE sheet = ?", (store.key(sheet),))
    return {key: kept for key, body in rows if (kept := decoded(_kept, body))}


def save_kept(store: Store, sheet: str, kept: Mapping[str, Kept]) -> None:
    rows = [(store.key(sheet), key, msgspec.json.encode(each)) for key, each in kept.items()]
    with transaction(store):
        store.executemany("INSERT OR REPLACE INTO chat_kept VALUES (?, ?, ?)", rows)


def forget_kept(store: Store, sheet: str, keys: Collection[str]) -> None:
    rows = [(store.key(sheet), key) for key in keys]
    with transaction(store):
        store.executemany("DELETE FROM chat_kept WHERE sheet = ? AND key = ?", rows)
