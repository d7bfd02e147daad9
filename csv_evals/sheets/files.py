"""What all sheets on disk share: a cached read, and a write that merges others' changes."""

import hashlib
import os
import random
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import sleep
from typing import TypeVar

from csv_evals.errors import UserError, did_you_mean
from csv_evals.language import tr
from csv_evals.settings import local_name
from csv_evals.sheets.table import Edits, Grid, Sheet, Table

T = TypeVar("T")
Content = bytes | Iterable[bytes]  # in pieces, a large file is never whole in memory
LARGEST_FILE = 1_000_000_000  # bytes; a workbook's are counted unpacked
MOST_MERGES = 50  # a write is tried again for each other writer that gets there first
LOCK_SECONDS = 10  # until the lock of a process that died is taken over
RETRY_WAITS = (0.02, 0.05, 0.1, 0.3)  # seconds


class FileMissing(UserError):
    """There is no such file."""


class FileLocked(UserError):
    """The file is there, but another program holds it. Trying again later may work."""


def check_bytes(size: int, where: str) -> None:
    if size > LARGEST_FILE:
        what = tr(
            "is too large: {size:,} MB, where the limit is {limit:,} MB.",
            size=size // 10**6,
            limit=LARGEST_FILE // 10**6,
        )
        raise UserError(what, tr("Split it, or move long inputs into attachments."), where)


def write_atomically(path: Path, data: Content) -> None:
    """Leave either the old file or the new one, whenever the program is killed."""
    path = path.resolve()
    with _temporary_file(path, data) as temporary:
        _retrying_while_locked(lambda: temporary.replace(path))


@contextmanager
def _temporary_file(path: Path, data: Content) -> Iterator[Path]:
    """A temporary file beside `path`, ready to take its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with temporary.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _retrying_while_locked(action: Callable[[], T]) -> T:
    """On Windows a virus scanner, a sync program or another reader holds a file for a moment."""
    for seconds in RETRY_WAITS:
        try:
            return action()
        except PermissionError:
            sleep(seconds)
    return action()


def checksum(path: Path) -> int:
    """A hash of a file's bytes, small enough for an SQLite integer."""
    with path.open("rb") as file:
        return int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:7])


def _file_status(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


class FileSheet(Sheet):
    path: Path
    keeps_title = True  # rows above the header survive in this kind of file

    def __init__(self, path: Path) -> None:
        self.path, self.name, self.location = path, str(path), local_name(path)
        self._hash = 0  # of the bytes that `_table` was read from
        self.written = 0  # the `checksum` of what was last written through this object
        self._table: Table | None = None

    def parse(self, data: bytes) -> Table:
        raise NotImplementedError

    def render(self, table: Table, edits: Edits) -> Content:
        """This file with the edits made, and all else kept."""
        return self.render_new(table.edited(edits))

    def render_new(self, grid: Grid) -> Content:
        raise NotImplementedError

    def keep_original(self) -> None:
        """Copy the file aside, if writing into it may not keep all that it holds."""

    def read(self) -> Table:
        data = self._bytes()
        if data is None:
            sheets = (".csv", ".tsv", ".xlsx")
            beside = [f.name for f in self.path.parent.glob("*") if f.suffix.lower() in sheets]
            guess = did_you_mean(self.path.name, sorted(beside))
            fix = guess or tr("Check the name and the folder.")
            raise FileMissing(tr("was not found."), fix, self.name)
        if self._table is None or hash(data) != self._hash:
            if not data:
                raise UserError(tr("is empty."), tr("Save or export it again."), self.name)
            self._table, self._hash = self.parse(data), hash(data)
        return self._table

    def _bytes(self) -> bytes | None:
        """What the file now holds, or None if there is no file."""
        try:
            check_bytes(self.path.stat().st_size, self.name)
            return _retrying_while_locked(self.path.read_bytes)
        except FileNotFoundError:
            return None
        except OSError as error:
            if self._is_locked(error, os.R_OK):
                raise self.locked_error() from None
            what = tr("cannot be read ({strerror}).", strerror=error.strerror)
            raise UserError(what, tr("Check its name and its permissions."), self.name) from None

    def _is_locked(self, error: OSError, access: int) -> bool:
        """Windows denies access to a file that is in use, although its permissions allow it."""
        is_allowed = self.path.is_file() and os.access(self.path, access)
        return isinstance(error, PermissionError) and is_allowed

    def locked_error(self) -> FileLocked:
        fix = tr("Close it in Excel, or wherever it is open.")
        return FileLocked(tr("is open in another program."), fix, self.name)

    def check_writable(self) -> None:
        # Replacing a file needs only its folder's permission, so ask for its own.
        if not (self.path.stat().st_mode & stat.S_IWUSR and os.access(self.path, os.W_OK)):
            fix = tr("Allow writing to it, or name another file with --out.")
            raise UserError(tr("is read-only."), fix, self.name)

    def check_creatable(self) -> None:
        """Raise if a file of this kind can only be edited, and not made from a grid."""

    def is_open_elsewhere(self) -> bool:
        """Whether a spreadsheet program holds the file, and would save over our changes."""
        name = self.path.name
        return any(self.path.with_name(lock).exists() for lock in (f"~${name}", f".~lock.{name}#"))

    def is_same_kind(self, other: Sheet) -> bool:
        return other.path is not None and other.path.suffix.lower() == self.path.suffix.lower()

    def update(self, edit: Callable[[Table], Edits]) -> None:
        def edited() -> Content | None:
            table = self.read()
            edits = edit(table)
            if not edits:
                return None
            self.keep_original()
            return self.render(table, edits)

        self._rewrite(edited)

    def delete_empty_row(self, row: int) -> None:
        def shortened() -> Content | None:
            table = self.read()
            is_gap = table.header_row < row < len(table.grid) and not any(table.grid[row])
            return self.render_without(table, row) if is_gap else None

        self._rewrite(shortened)

    def render_without(self, table: Table, row: int) -> Content | None:
        grid = table.grid[:row] + table.grid[row + 1 :]
        return self.render(Table(grid, table.name, table.tab, table.header_row), {})

    def update_from(self, source: Sheet, edit: Callable[[Table], Edits]) -> None:
        """Make this file an edited copy of `source`, whether or not it exists.

        `edit` gets the source's table, and takes what it needs from this file. It is called again
        if this file changes before it is replaced.
        """

        def copied() -> Content:
            while True:
                table = source.read()
                edits = edit(table)
                # A workbook is copied from the bytes last read, and `edit` may have read newer.
                if not isinstance(source, FileSheet) or source._table is table:
                    return self._render_copy(source, table, edits)

        self._rewrite(copied)

    def create(self, grid: Grid) -> None:
        write_atomically(self.path, self.render_new(grid))

    def create_from(self, source: Sheet, table: Table, edits: Edits) -> None:
        """Write an edited copy of `source` as a new file. To replace one, use `update_from`."""
        write_atomically(self.path, self._render_copy(source, table, edits))

    def _render_copy(self, source: Sheet, table: Table, edits: Edits) -> Content:
        """Between files of one kind, the copy keeps the source's form."""
        if isinstance(source, FileSheet) and self.is_same_kind(source):
            return source.render(table, edits)
        return self.render_new(table.edited(edits))

    def _rewrite(self, render: Callable[[], Content | None]) -> None:
        """Write what `render` gives, and render again if the file changed in the meantime."""
        for _ in range(MOST_MERGES):
            before = self._bytes()
            try:
                content = render()
            except UserError:
                if self._bytes() == before:  # else it was caught half saved
                    raise
            else:
                if content is None or self._replace_if_unchanged(before, content):
                    return
            sleep(random.uniform(0, 0.05))
        fix = tr("Run again when nothing else is saving it.")
        raise UserError(tr("keeps changing while it is being written."), fix, self.name)

    def _replace_if_unchanged(self, before: bytes | None, content: Content) -> bool:
        from filelock import SoftFileLease

        path = self.path.resolve()
        # Without it, two of our processes could both find the file unchanged.
        lock = SoftFileLease(path.with_name(f".{path.name}.lock"), lease_duration=LOCK_SECONDS)

        def replace() -> bool:
            version = _file_status(path)
            # Other programs ignore our lock, and may save while a large file is being compared.
            if self._bytes() != before or _file_status(path) != version:
                return False
            temporary.replace(path)
            return True

        with _temporary_file(path, content) as temporary, lock:
            self.written = checksum(temporary)
            if before is not None and self.is_open_elsewhere():
                raise self.locked_error()
            try:
                return _retrying_while_locked(replace)
            except PermissionError as error:
                if self._is_locked(error, os.W_OK):
                    raise self.locked_error() from None
                raise
