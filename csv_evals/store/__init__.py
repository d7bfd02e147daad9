"""The SQLite file in `.csv-evals/`. All SQL lives in this package."""

import logging
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.settings import local_name

T = TypeVar("T")
StoreError = sqlite3.DatabaseError
STORE = Path(".csv-evals/store.sqlite")
RUN_FROM = "run-from"  # a file beside the store: the working folder of its latest run
DAMAGE_MARK = "damaged"  # a file beside the store
MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 60
CHECKED_BYTES = 8_000_000  # a larger store takes too long to check at every start
# Tables whose rows were paid for or typed by a person. They are salvaged row by row.
IRREPLACEABLE = (
    "answers",
    "verdicts",
    "chat_kept",
    "batches",
    "batched",
    "review_log",
    "review_cells",
)
MOST_MISSES = 5000  # unreadable rows in a row, after which only the last rows are tried


class Store(sqlite3.Connection):
    """A connection. Paths are stored relative to the folder that holds `.csv-evals/`."""

    path = STORE

    def stop_waiting(self) -> None:
        """After one write timed out on a lock, let later ones fail at once."""
        self.execute("PRAGMA busy_timeout = 0")

    def key(self, place: str) -> str:
        """Convert a path from the working folder into the form that is stored."""
        if self.path == STORE or not _is_path(place):
            return place
        whole, root = Path(place).resolve(), self.path.resolve().parent.parent
        return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()

    def place(self, key: str) -> str:
        """The reverse of `key`."""
        if self.path == STORE or not _is_path(key):
            return key
        return local_name(self.path.parent.parent / key)


def _is_path(name: str) -> bool:
    return "." in name and "://" not in name


def find_store(sheet: Path | None) -> Path:
    """The nearest store that knows the sheet, the working folder's first. Else that one."""
    if sheet is not None:
        above = (Path(local_name(folder / STORE)) for folder in sheet.resolve().parents)
        found = [path for path in dict.fromkeys((STORE, *above)) if path.is_file()]
        if found != [STORE]:
            return next((path for path in found if _knows(path, sheet)), STORE)
    return STORE


def latest_store() -> Path:
    """The store that took the latest run made from the working folder.

    `find_store` may have chosen one above that folder, or beside a sheet below it.
    """
    here, times = Path.cwd().resolve(), dict[Path, int]()
    near = [folder / STORE for folder in (here, *here.parents)]
    for path in (*near, *here.glob(f"*/{STORE}"), *here.glob(f"*/*/{STORE}")):
        mark = path.with_name(RUN_FROM)
        with suppress(OSError):
            if mark.read_bytes() == bytes(here) and path.is_file():
                times[Path(local_name(path))] = mark.stat().st_mtime_ns
    latest = max(times, key=times.__getitem__, default=STORE)
    return STORE if latest.resolve() == STORE.resolve() else latest


def note_latest_store(store: Store) -> None:
    with suppress(OSError):  # a full disk is reported where it matters
        store.path.with_name(RUN_FROM).write_bytes(bytes(Path.cwd().resolve()))


def _knows(path: Path, sheet: Path) -> bool:
    query = (
        "SELECT 1 FROM runs WHERE ?1 IN (suite, results_at) OR instr(suite, ?1 || '#') = 1"
        " UNION ALL SELECT 1 FROM files WHERE location = ?1"
    )
    # It may be somebody else's, so it is neither upgraded nor repaired.
    with suppress(StoreError), closing(sqlite3.connect(path, factory=Store)) as store:
        store.path = path
        return store.execute(query, (store.key(local_name(sheet)),)).fetchone() is not None
    return False


@contextmanager
def open_store(path: Path = STORE) -> Iterator[Store]:
    """Open a store, making, upgrading or replacing it as needed."""
    with store_errors(path):
        try:
            path.parent.mkdir(exist_ok=True)
            if not (ignore := path.with_name(".gitignore")).exists():
                ignore.write_text("*\n", encoding="utf-8")
            is_damaged = path.with_name(DAMAGE_MARK).exists()
            store = (None if is_damaged else _open_if_intact(path)) or _replace_damaged(path)
        except OSError as error:
            raise _unusable(path, error.strerror) from None
        with closing(store):
            yield store


def scratch_store() -> Store:
    """An empty one in memory, for where there is no store or it has failed."""
    store = sqlite3.connect(":memory:", isolation_level=None, factory=Store)
    _migrate(store)
    return store


@contextmanager
def view_store(path: Path = STORE) -> Iterator[Store]:
    """For commands that only look, and must not leave a new store behind."""
    with open_store(path) if path.exists() else closing(scratch_store()) as store:
        yield store


@contextmanager
def store_errors(path: Path = STORE) -> Iterator[None]:
    """Turn a full disk, a lock that never lifts and a damaged file into a UserError."""
    try:
        yield
    except StoreError as error:
        raise explain(error, path) from None


def explain(error: StoreError, path: Path = STORE) -> UserError:
    if _is_damage(error):
        with suppress(OSError):
            path.with_name(DAMAGE_MARK).touch()  # it cannot be moved while it is open
        fix = tr("Run the same command again: it sets the file aside and keeps what can be read.")
        return UserError(tr("the store {path} is damaged.", path=path), fix)
    if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        fix = tr("Close the program that has it open, or wait for the other run, and try again.")
        return UserError(tr("the store {path} is locked by another program.", path=path), fix)
    if getattr(error, "sqlite_errorcode", None) in (None, sqlite3.SQLITE_ERROR):
        raise error  # a fault in our SQL, not in the file
    return _unusable(path, error)


@contextmanager
def transaction(store: Store) -> Iterator[None]:
    """A nested transaction is part of the outer one."""
    if store.in_transaction:
        yield
        return
    with store_errors(store.path):
        store.execute("BEGIN IMMEDIATE")
        with store:
            yield


def decoded(decoder: "msgspec.json.Decoder[T]", body: bytes) -> T | None:
    """None if the value is damaged in a way that SQLite does not notice."""
    try:
        return decoder.decode(body)
    except (ValueError, TypeError):
        warn_of_damage()
        return None


@cache  # once is enough
def warn_of_damage() -> None:
    logging.getLogger("csv_evals").warning(
        tr("A record in the store is damaged, and was passed over. The rest is still used.")
    )


def as_list(values: Collection[object]) -> str:
    """For `json_each`, which takes any number of values as one parameter."""
    return msgspec.json.encode(values).decode()


def _unusable(path: Path, why: object) -> UserError:
    fix = tr("Free some disk space, or work in a folder that you can write to.")
    return UserError(tr("the store {path} cannot be written ({why}).", path=path, why=why), fix)


def _code(error: StoreError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_damage(error: StoreError) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _open_if_intact(path: Path) -> Store | None:
    try:
        store = _connect(path)
    except StoreError as error:
        if _is_damage(error):
            return None
        raise
    with suppress(StoreError):
        is_large = path.stat().st_size > CHECKED_BYTES
        if is_large or store.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return store
    store.close()
    return None


def _connect(path: Path) -> Store:
    give_up = time.monotonic() + BUSY_SECONDS
    while True:
        store = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, factory=Store)
        store.path = path
        try:
            # With a write-ahead log, each answer is committed in microseconds and survives a kill.
            store.execute("PRAGMA journal_mode = WAL")
            store.execute("PRAGMA synchronous = NORMAL")
            # Each checkpoint waits for the disk, and holds up the replies under way.
            store.execute("PRAGMA wal_autocheckpoint = 8000")
            _migrate(store)
            return store
        except BaseException as error:
            store.close()
            # SQLite does not wait for another run that is making the same file.
            is_busy = isinstance(error, StoreError) and _code(error) == sqlite3.SQLITE_BUSY
            if not is_busy or time.monotonic() > give_up:
                raise
        time.sleep(0.02)


def _migrate(store: Store) -> None:
    """Migrations are append-only, and the names of those applied are the format's version."""
    known = {path.stem: path for path in sorted(MIGRATIONS.glob("*.sql"))}
    store.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")

    def missing() -> list[str]:
        applied = {name for (name,) in store.execute("SELECT name FROM migrations")}
        if applied - known.keys():
            what = tr("was made by a newer csv-evals.")
            raise UserError(what, tr("Upgrade csv-evals."), str(store.path))
        return [name for name in known if name not in applied]

    if missing():
        with transaction(store):
            for name in missing():  # another run may have been first
                # `executescript` would commit, and let another run see half a schema.
                for statement in known[name].read_text(encoding="utf-8").split(";\n"):
                    store.execute(statement)
                store.execute("INSERT INTO migrations VALUES (?)", (name,))


def _replace_damaged(path: Path) -> Store:
    aside = path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite")
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    path.with_name(DAMAGE_MARK).unlink(missing_ok=True)
    store = _connect(path)
    with closing(sqlite3.connect(aside)) as damaged:
        _salvage(damaged, store)
    (kept,) = store.execute("SELECT count(*) FROM answers").fetchone()
    logging.getLogger("csv_evals").warning(
        tr(
            "The store was damaged, and is set aside as {aside}. A new one holds what"
            " could be read; answers kept: {kept}.",
            aside=aside,
            kept=kept,
        )
    )
    return store


def _salvage(damaged: sqlite3.Connection, store: Store) -> None:
    def copy(table: str, which: str = "") -> None:
        for row in damaged.execute(f"SELECT * FROM {table} {which}"):
            store.execute(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def copy_around_damage(table: str) -> None:
        rowid = misses = 0
        while misses < MOST_MISSES:
            try:
                query = f"SELECT rowid FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
                if not (found := damaged.execute(query, (rowid,)).fetchone()):
                    return
                copy(table, f"WHERE rowid = {found[0]}")
                rowid, misses = max(found[0], rowid + 1), 0
            except StoreError:
                rowid, misses = rowid + 1, misses + 1

    with suppress(StoreError):
        damaged.execute("PRAGMA writable_schema = ON")  # else a file cut short is refused whole
    tables = store.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    with transaction(store):
        for table in IRREPLACEABLE:
            copy_around_damage(table)
            with suppress(StoreError):
                copy(table, "ORDER BY rowid DESC")
        # The history is kept whole or not at all: half a run would look like removed cases.
        store.execute("SAVEPOINT history")
        try:
            for table in {name for (name,) in tables} - {"migrations", *IRREPLACEABLE}:
                copy(table)
        except StoreError:
            store.execute("ROLLBACK TO history")
