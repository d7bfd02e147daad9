"""What the commands that improve a suite remember: calibrations, failure modes and samples."""

from collections.abc import Iterable, Mapping

import msgspec

from csv_evals.records import Record
from csv_evals.store import Store, decoded


class CalibrationSummary(Record, frozen=True):
    date: str
    trusted: bool
    summary: str


_calibration = msgspec.json.Decoder(CalibrationSummary)


def save_calibration(
    store: Store, judge: str, criteria: Iterable[str], found: CalibrationSummary
) -> None:
    rows = [(judge, criterion, msgspec.json.encode(found)) for criterion in criteria]
    store.executemany("INSERT OR REPLACE INTO calibrations VALUES (?, ?, ?)", rows)


def load_calibrations(store: Store, judge: str) -> dict[str, CalibrationSummary]:
    """By criterion."""
    query = "SELECT criterion, calibration FROM calibrations WHERE judge = ?"
    rows = store.execute(query, (judge,))
    return {criterion: found for criterion, body in rows if (found := decoded(_calibration, body))}


def save_judge_lines(store: Store, by_mode: Mapping[str, str]) -> None:
    store.executemany("INSERT OR REPLACE INTO failure_modes VALUES (?, ?)", by_mode.items())


def load_judge_lines(store: Store) -> dict[str, str]:
    """By failure mode."""
    return dict(store.execute("SELECT name, judge_line FROM failure_modes"))


def save_assigned_modes(store: Store, suite: str, by_case: Mapping[str, tuple[str, str]]) -> None:
    rows = [(store.key(suite), case_id, *each) for case_id, each in by_case.items()]
    store.executemany("INSERT OR REPLACE INTO sorted_notes VALUES (?, ?, ?, ?)", rows)


def load_assigned_modes(store: Store, suite: str) -> dict[str, tuple[str, str]]:
    """By case: a note's fingerprint, and the mode that a model chose for it."""
    query = "SELECT case_id, note, mode FROM sorted_notes WHERE suite = ?"
    rows = store.execute(query, (store.key(suite),))
    return {case_id: (note, mode) for case_id, note, mode in rows}


def save_sample_digest(store: Store, location: str, digest: str) -> None:
    store.execute("INSERT OR REPLACE INTO samples VALUES (?, ?)", (location, digest))


def load_sample_digest(store: Store, location: str) -> str | None:
    row = store.execute("SELECT digest FROM samples WHERE location = ?", (location,)).fetchone()
    return row[0] if row else None
