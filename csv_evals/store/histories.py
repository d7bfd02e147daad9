"""All that a new run needs of each case's past, however many runs there were."""

from collections.abc import Iterable

import msgspec

from csv_evals.records import Record, Snapshot
from csv_evals.store import Store, as_list, decoded


class History(Record, frozen=True, array_like=True):
    """The past results of one input."""

    case_id: str  # these three are as in its latest run
    case: str
    answer: str
    by_model: dict[str, tuple[Snapshot, ...]]  # the oldest first, and the latest model last


_history = msgspec.json.Decoder(History)
_marks = msgspec.json.Decoder(list[tuple[str, str, str, bool, str, int, str]])


def load_histories(
    store: Store, suite: str, inputs: Iterable[str] | None = None
) -> dict[int, History]:
    """By their numbers, the newest first. `inputs` are the hashes of those that are wanted."""
    query, values = "SELECT number, history FROM histories WHERE suite = ?", [store.key(suite)]
    if inputs is not None:
        query += " AND input IN (SELECT value FROM json_each(?))"
        values.append(as_list(set(inputs)))
    rows = sorted(store.execute(query, values), reverse=True)  # SQLite would copy them to sort
    return {number: found for number, body in rows if (found := decoded(_history, body))}


def has_histories(store: Store, suite: str) -> bool:
    query = "SELECT 1 FROM histories WHERE suite = ?"
    return store.execute(query, (store.key(suite),)).fetchone() is not None


def known_ids(store: Store, suite: str) -> set[str]:
    query = "SELECT DISTINCT case_id FROM histories WHERE suite = ?"
    return {case_id for (case_id,) in store.execute(query, (store.key(suite),))}


def save_histories(
    store: Store, suite: str, histories: Iterable[tuple[int | None, str, History]]
) -> None:
    """Each comes with its number, or None if it is new, and the hash of its input."""
    key = store.key(suite)
    rows = (
        (number, key, history.case_id, input_hash, msgspec.json.encode(history))
        for number, input_hash, history in histories
    )
    store.executemany("INSERT OR REPLACE INTO histories VALUES (?, ?, ?, ?, ?)", rows)


def take_format1_marks(store: Store, suite: str) -> dict[str, list[int]]:
    """Remove the history that format 1 kept, and return its record numbers by run id."""
    by_run: dict[str, list[int]] = {}
    for (body,) in store.execute("SELECT marks FROM marks WHERE suite = ?", (store.key(suite),)):
        for *_, run_id, record, _ in decoded(_marks, body) or ():
            by_run.setdefault(run_id, []).append(record)
    store.execute("DELETE FROM marks WHERE suite = ?", (store.key(suite),))
    return dict(sorted(by_run.items()))
