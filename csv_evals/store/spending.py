"""What `watch` has spent on each sheet, kept so that a restart does not renew its allowance."""

import time

from csv_evals.store import Store
from csv_evals.store.answers import cost_since


def begin_spending(store: Store, sheet: str) -> int | None:
    row = (sheet, time.time())
    return store.execute("INSERT INTO spending (sheet, at) VALUES (?, ?)", row).lastrowid


def end_spending(store: Store, number: int | None, usd: float) -> None:
    store.execute("UPDATE spending SET usd = ? WHERE number = ?", (usd, number))


def spent_since(store: Store, sheet: str, since: float) -> float:
    store.execute("DELETE FROM spending WHERE sheet = ? AND at < ?", (sheet, since))
    unended = "SELECT number, at FROM spending WHERE sheet = ? AND usd IS NULL"
    for number, began in store.execute(unended, (sheet,)).fetchall():
        # A run that was killed is charged for every answer that has been stored since it began.
        end_spending(store, number, cost_since(store, began))
    total = "SELECT total(usd) FROM spending WHERE sheet = ?"
    return float(store.execute(total, (sheet,)).fetchone()[0])
