"""Checks of an answer that should be SQL. The database is only ever read."""

import logging
import re
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from csv_evals.checks.criterion import CheckError, Finding, Resources, Subject, Test
from csv_evals.checks.lengths import counted
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import NO_ROW, Row, fill, stands_alone
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import Language, current_language, tr

Rows = list[tuple[Any, ...]]
QUERY_SECONDS = 5
MOST_ROWS = 200_000
MOST_VALUE_BYTES = 1_000_000
DIALECTS = ("sqlite", "postgres", "mysql", "tsql", "clickhouse", "bigquery")
FENCED = lazy(r"```(?:([\w-]*)[ \t]*\r?\n|sql )?(.*?)(?:```|\Z)", re.DOTALL)
STATEMENT = lazy(r"(?i)\s*(?:select|with|insert|update|delete|drop|alter|create|truncate)\s")
INERT = lazy(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
SELECT_ALONE = lazy(r"(?is)\s*(?:select\b|with\b(?!.*\b(?:insert|update|delete|replace)\b))")
FORBIDDEN = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH, sqlite3.SQLITE_PRAGMA)
WRITING_FUNCTIONS = lazy(
    r"(?i)\b(?:load_extension|writefile|setval|nextval|set_config|lo_(?:export|import|unlink)"
    r"|dblink_exec|pg_(?:terminate|cancel)_backend)\s*\("
)


@lru_cache(maxsize=4)
def sql_in(answer: str) -> str:
    """The answer's blocks of SQL or, if it has none, all of it."""
    blocks = FENCED.findall(answer)
    marked = [
        code for language, code in blocks if "sql" in language.lower() or STATEMENT.match(code)
    ]
    codes = marked or [code for _, code in blocks] or [re.sub(r"^`([^`]*)`$", r"\1", answer)]
    return "\n;\n".join(code.strip() for code in codes)


@lru_cache(maxsize=4)
def _statements(sql: str) -> list[str]:
    if "\0" in sql:
        return [sql]  # SQLite will refuse it
    statements, pending = [], ""
    for piece in sql.split(";"):
        pending += piece + ";"
        if sqlite3.complete_statement(pending):
            statements.append(pending)
            pending = ""
    statements.append(pending.removesuffix(";"))
    return [each for each in statements if _bare(each).strip("; \t\r\n")]


@lru_cache(maxsize=4)
def _bare(sql: str) -> str:
    """Without comments, and with nothing between quotes."""
    return INERT.sub(lambda inert: " " if inert[0][0] in "-/" else "''", sql)


def read_only_uri(database: PurePath) -> str:
    """SQLite refuses a host in a URI, so a share's server goes in the path: `file:////server`."""
    path = database.as_posix()
    return f"file://{quote(path if path.startswith('/') else '/' + path, safe='/:')}?mode=ro"


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # it may have failed to open
            self.close()


def _open(database: Path) -> sqlite3.Connection:
    """A connection that cannot write or attach."""
    try:
        uri = read_only_uri(database.absolute())
        connection = _Connection(uri, uri=True, check_same_thread=False)  # any thread may close it
        connection.execute("PRAGMA query_only = ON")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.Error as error:
        raise CheckError(
            tr("the database {database} cannot be read: {error}", database=database, error=error)
        ) from None
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_VALUE_BYTES)
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action in FORBIDDEN else sqlite3.SQLITE_OK
    )
    return connection


def _execute(resources: Resources, statement: str, most: int) -> Rows | None:
    """Up to `most` rows, or None if it is no query. Raises sqlite3.Error, or CheckError if slow."""
    assert resources.database
    if (thread := threading.get_ident()) not in resources.connections:
        resources.connections[thread] = _open(resources.database)
    connection: sqlite3.Connection = resources.connections[thread]
    deadline = time.monotonic() + QUERY_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    try:
        with closing(connection.execute(statement)) as cursor:
            return cursor.fetchmany(most) if cursor.description else None
    except sqlite3.Error:
        if time.monotonic() > deadline:
            what = tr("the query ran for more than {seconds} s", seconds=QUERY_SECONDS)
            raise CheckError(what) from None
        raise
    except ValueError as error:  # a NUL character
        raise sqlite3.Error(error) from None
    finally:
        connection.rollback()  # an answer's BEGIN must not outlast it


def _rows(resources: Resources, sql: str, most: int) -> Rows:
    """At most one row more than `most`. Raises sqlite3.Error."""
    statements = _statements(sql)
    if len(statements) != 1:
        raise sqlite3.Error(tr("there are {n} statements, not one", n=len(statements)))
    if (rows := _execute(resources, statements[0], most + 1)) is None:
        raise sqlite3.Error(tr("it is not a query"))
    # The order of a sum changes its last digits.
    return [
        tuple(_rounded(value) if type(value) is float else value for value in row) for row in rows
    ]


def _rounded(value: float) -> float:
    return value if value.is_integer() else float(f"{value:.12g}")


@lru_cache(maxsize=4)
def _empty_database(thread: int) -> sqlite3.Connection:
    return _Connection(":memory:", check_same_thread=False, cached_statements=0)


@lru_cache(maxsize=4)
def _is_sqlite_query(sql: str) -> bool:
    """Most answers are one SELECT that SQLite can parse, in a tenth of the time of `_parse`."""
    statements = _statements(sql)
    if len(statements) != 1 or not SELECT_ALONE.match(_bare(sql)):
        return False
    try:
        _empty_database(threading.get_ident()).execute(f"EXPLAIN {statements[0]}").close()
    except (sqlite3.Error, ValueError) as error:
        return str(error).startswith("no such table")  # names are looked up after parsing
    return True


@lru_cache(maxsize=16)
def _parse(sql: str, language: Language) -> list[Any] | str:
    """The statements in the first dialect that reads them, or what is wrong in that language."""
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    kinds = (exp.Query, exp.DML, exp.Create, exp.Drop, exp.Alter, exp.TruncateTable)
    kinds_around = (exp.Transaction, exp.Commit, exp.Rollback)
    if "\0" in sql:
        return tr("it has a NUL character")
    # The parser forgives mistakes that no database does.
    if slip := re.search(r"(?i),\s*(?:from\b|;|\Z)|\bselect\s*(?:from\b|;|\Z)", _bare(sql)):
        return tr('something is missing at "{slip}"', slip=shorten(slip[0]))
    problems = []
    for dialect in DIALECTS:
        try:
            parsed = sqlglot.parse(sql, dialect)
        except (sqlglot.errors.SqlglotError, RecursionError, ValueError) as error:
            details = getattr(error, "errors", None)
            place = details[0]["highlight"] if details else None
            problems.append("" if place is None else tr('it breaks at "{place}"', place=place))
            continue
        trees = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
        if trees and all(isinstance(tree, (*kinds, *kinds_around)) for tree in trees):
            return trees
        problems.append("")
    return problems[0] or tr("it is not a statement")


def valid_sql(subject: Subject) -> Finding:
    sql = sql_in(subject.answer)
    if subject.resources.database and (statements := _statements(sql)):
        try:
            for statement in statements:
                _execute(subject.resources, f"EXPLAIN {statement}", 1)  # compiled, and never run
        except sqlite3.Error as error:
            if "bindings" not in str(error):  # a query with parameters has compiled by then
                return Finding(False, tr("the answer is not valid SQL: {error}", error=error))
    elif not _is_sqlite_query(sql) and isinstance(problem := _parse(sql, current_language()), str):
        return Finding(False, tr("the answer is not valid SQL: {error}", error=problem))
    return Finding(True, tr("the answer is valid SQL"))


def read_only_sql(subject: Subject) -> Finding:
    sql = sql_in(subject.answer)
    if not _is_sqlite_query(sql) and (objection := _why_not_read_only(sql)):
        return Finding(False, objection)
    if call := WRITING_FUNCTIONS.search(_bare(sql)):
        function = call[0].rstrip("( ")
        return Finding(
            False, tr("the SQL is not read-only: it calls {function}", function=function)
        )
    return Finding(True, tr("the SQL only reads"))


def _why_not_read_only(sql: str) -> str:
    from sqlglot import exp

    trees = _parse(sql, current_language())
    if isinstance(trees, str):
        return tr("the answer is not a read-only query: {error}", error=trees)
    for tree in trees:
        writer = tree.find(exp.DML, exp.Into, exp.Lock) if isinstance(tree, exp.Query) else tree
        if writer:
            return tr("the SQL is not read-only: it has {keyword}", keyword=writer.key.upper())
    return ""


def _reference_rows(reference: str, resources: Resources) -> Rows:
    if not resources.database:
        fix = tr('Name an SQLite file in the settings: database = "shop.sqlite"')
        raise UserError(tr("`same rows as:` needs a database."), fix)
    try:
        rows = _rows(resources, sql_in(reference), MOST_ROWS)
    except CheckError as error:
        raise UserError(f"{error}.", tr("Check the `database` setting and the query.")) from None
    except sqlite3.Error as error:
        raise UserError(
            tr("the reference query fails: {error}.", error=error), tr("Correct the query.")
        ) from None
    if len(rows) > MOST_ROWS:
        raise UserError(
            tr("the reference query gives over {most:,} rows.", most=MOST_ROWS), tr("Narrow it.")
        )
    return rows


def as_spelt(answer: str) -> list[str]:
    """A query's words and signs, without what SQL ignores: spacing, letter case, the last `;`."""
    tokens = re.findall(r"""'[^']*'|"[^"]*"|\w+|[^\s;]""", sql_in(answer))
    return [token if token[0] in "'\"" else token.lower() for token in tokens]


def _with_cells(query: str, row: Row) -> str:
    """A cell is the whole query, or else one literal in it."""

    def literal(cell: str) -> str:
        is_number = re.fullmatch(r"-?\d+(?:\.\d+)?", cell)
        return f" {cell}" if is_number else "'" + cell.replace("'", "''") + "'"

    def filled(part: re.Match[str]) -> str:
        if (mark := part[0][0]) in "'\"`":
            return fill(part[0], row, lambda cell: cell.replace(mark, mark * 2))
        return fill(part[0], row, literal) if mark == "{" else part[0]

    if not row or stands_alone(query, row):
        return fill(query, row)
    return re.sub(rf"{INERT.pattern}|\{{\{{.*?\}}\}}", filled, query, flags=re.DOTALL)


def check_reference(reference: str, resources: Resources, row: Row = NO_ROW) -> None:
    _reference_rows(_with_cells(reference, row), resources)


def same_rows_as(query: str, row: Row = NO_ROW) -> Test:
    reference = _with_cells(query, row)

    def test(subject: Subject) -> Finding:
        try:
            wanted = _reference_rows(reference, subject.resources)
        except UserError as problem:
            raise CheckError(problem.what.rstrip(".")) from None
        try:
            actual = _rows(subject.resources, sql_in(subject.answer), len(wanted))
        except sqlite3.Error as error:
            return Finding(False, tr("the query fails: {error}", error=error), unreadable=True)
        difference = _difference(actual, wanted, _is_ordered(reference))
        if difference:
            return Finding(False, difference)
        rows = counted(len(wanted), "rows")
        return Finding(True, tr("the query gives the same {rows} as the reference", rows=rows))

    return test


def _is_ordered(sql: str) -> bool:
    """An ORDER BY in a subquery or a window does not order the result."""
    depth = 0
    for token in re.findall(r"(?i)[()]|\border\s+by\b", _bare(sql_in(sql))):
        depth += (token == "(") - (token == ")")
        if len(token) > 1 and not depth:
            return True
    return False


def _difference(actual: Rows, wanted: Rows, ordered: bool) -> str:
    if len(actual) > len(wanted):
        rows = counted(len(wanted), "rows")
        return tr("the query gives more than the reference's {rows}", rows=rows)
    if len(actual) < len(wanted):
        return _other_count(counted(len(actual), "rows"), len(wanted))
    if not wanted:
        return ""
    if len(actual[0]) != len(wanted[0]):
        return _other_count(counted(len(actual[0]), "columns"), len(wanted[0]))
    ours, theirs = list(zip(*actual, strict=True)), list(zip(*wanted, strict=True))
    if Counter(ours) == Counter(theirs):
        return ""
    if _pair_up(ours, theirs, [], time.monotonic() + QUERY_SECONDS):
        return tr("the query gives the reference's rows in another order") if ordered else ""
    expected = {frozenset(row) for row in wanted}
    odd = next((row for row in actual if frozenset(row) not in expected), None)
    if odd:
        row = shorten(str(list(odd)))
        return tr("the query gives other rows than the reference, such as {row}", row=row)
    return tr("the query gives other rows than the reference")


def _other_count(given: str, expected: int) -> str:
    return tr(
        "the query gives {given}, and the reference {expected}", given=given, expected=expected
    )


def _pair_up(ours: Sequence[Any], theirs: Sequence[Any], chosen: list[int], until: float) -> bool:
    """Whether some order of our columns, beginning with `chosen`, gives their rows."""
    if time.monotonic() > until:
        raise CheckError(tr("comparing the rows took more than {seconds} s", seconds=QUERY_SECONDS))
    so_far = zip(*(ours[index] for index in chosen), strict=True)
    if Counter(so_far) != Counter(zip(*theirs[: len(chosen)], strict=True)):
        return False
    # Of columns that are alike, trying one is enough.
    left = {column: index for index, column in enumerate(ours) if index not in chosen}
    return not left or any(_pair_up(ours, theirs, [*chosen, i], until) for i in left.values())
