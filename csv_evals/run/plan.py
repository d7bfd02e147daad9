"""Everything that is settled, and can be refused, before anything is spent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.engine.grader import Grader, make_grader
from csv_evals.engine.judge import Judge
from csv_evals.engine.targets import ModelTarget, SheetTarget, Target
from csv_evals.errors import UserError, did_you_mean
from csv_evals.history.gates import parse_gate
from csv_evals.language import tr
from csv_evals.llm import Model
from csv_evals.records import Case, Prompt, fingerprint
from csv_evals.results.answers import held_answers
from csv_evals.results.read import Reader
from csv_evals.results.rows import Row, Rows
from csv_evals.results.suite import Suite, open_suite
from csv_evals.run.versions import choose_pasted_columns, column_target, make_targets, version_names
from csv_evals.settings import Settings
from csv_evals.sheets.columns import is_context, normalise
from csv_evals.sheets.values import LAYERS
from csv_evals.store import view_store
from csv_evals.suite.cases import check_inputs
from csv_evals.suite.criteria import check_grounding_input, criteria_columns
from csv_evals.suite.identity import Identity
from csv_evals.suite.prompts import check_placeholders, check_secrets, fills, placeholders
from csv_evals.suite.references import doubtful_answers, has_nothing_to_check, unnamed_reference

LARGE_FILE = 300_000  # bytes; so many pasted answers will keep a second core busy


@dataclass(frozen=True)
class Plan:
    suite: Suite
    rows: Rows  # the whole sheet
    chosen: list[Row]  # the rows to run
    selection: str  # a fingerprint of the chosen cases, before sharding
    targets: list[Target]  # one for each version
    grader: Grader
    problems: list[UserError]  # any of them stops a run
    notices: list[str]
    versions: list[str]  # the name of each

    @property
    def settings(self) -> Settings:
        return self.suite.settings

    @property
    def others(self) -> list[Identity]:
        """The cases that the run leaves out."""
        chosen = {row.number for row in self.chosen}
        return [row.identity for row in self.rows.all if row.number not in chosen]

    @property
    def cases(self) -> list[Case]:
        return [row.case for row in self.chosen]

    @property
    def models(self) -> list[Model]:
        answering = [each.model for each in self.targets if isinstance(each, ModelTarget)]
        return answering + self.grader.models


def make_plan(place: Any, options: Mapping[str, Any]) -> Plan:
    """`place` and `options` are as for `open_suite`.

    Problems in cells are gathered in the plan; those that leave nothing to read are raised.
    """
    suite = open_suite(place, options)
    settings, prompts = suite.settings, suite.prompts
    targets, grader = make_targets(prompts, settings), make_grader(settings, suite.source)
    for gate in settings.gates:
        parse_gate(gate)
    suite.context = replace(suite.context, resources=grader.resources)
    asks = not isinstance(targets[0], SheetTarget)
    suite.answer_column = ""
    if not asks:
        if suite.sheet.path and suite.sheet.path.stat().st_size > LARGE_FILE:
            grader.workers.start()
        targets[0].columns = _columns_last_given(suite)
    used = frozenset(name for target in targets for name in target.used_columns)
    suite.context = replace(suite.context, used_columns=used)
    pasted = [] if asks else choose_pasted_columns(suite)
    targets[:0] = [column_target(suite, column) for column in pasted[:-1]]
    problems, rows = suite.problems(grader.resources), suite.rows()
    headers = [rows.table.header[column] for column in pasted]
    for prompt in prompts:
        problems += check_placeholders(prompt, rows.table.own_columns)
        problems += check_secrets(prompt)
    for target in targets:
        problems += target.problems(rows.table.own_columns)
    no_input = check_inputs(rows.table, used) if asks else []
    problems += no_input or check_grounding_input(rows.table, (row.case for row in rows.all), used)
    doubt = _doubt_about_references(rows, used, asks)
    if doubt and has_nothing_to_check(rows.table, [row.case for row in rows.all]):
        problems.append(doubt)
    if not rows.all:
        problems.append(
            UserError(tr("has no cases."), tr("Add a row below the header."), suite.sheet.name)
        )
    chosen = _choose(rows, settings)
    selection = fingerprint(sorted((row.case.id, row.case.fingerprint) for row in chosen))
    chosen = _in_shard(chosen, settings.shard)
    if asks:
        chosen = [replace(row, case=rows.case_as_shown(row)) for row in chosen]
    if grader.judge and not settings.allow_self_judge:
        _refuse_self_judging(grader.judge, targets, suite, chosen)
    notices = _notices(rows, chosen, prompts, used.union(map(normalise, headers)), asks)
    notices += suite.notices
    if doubt and doubt not in problems:
        notices.append(" ".join(str(doubt).splitlines()))
    names = version_names(targets, headers)
    return Plan(suite, rows, chosen, selection, targets, grader, problems, notices, names)


def _doubt_about_references(rows: Rows, used: frozenset[str], asks: bool) -> UserError | None:
    """A column that may hold the expected answers, under a name that does not say so."""
    table, cases = rows.table, [row.case for row in rows.all]
    if asks and any(row.pasted for row in rows.all) and (doubt := doubtful_answers(table, cases)):
        return doubt
    return unnamed_reference(table, used, asks) if has_nothing_to_check(table, cases) else None


def _columns_last_given(suite: Suite) -> tuple[str, ...]:
    """The columns that an application was given with the answers that are now graded again."""
    if all(row.pasted for row in suite.rows().all):
        return ()
    rows = suite.last_results()
    answered = [row for row in rows.filled if row.written] if rows else []
    if not answered:
        return ()
    with view_store(suite.store_path) as store:
        return Reader(store).run(max(answered, key=lambda row: row.run_id)).columns


def _refuse_self_judging(
    judge: Judge, targets: Sequence[Target], suite: Suite, rows: Sequence[Row]
) -> None:
    answerers = {target.name for target in targets}
    if isinstance(targets[0], SheetTarget):
        with view_store(suite.store_path) as store:
            answerers = {
                each.model for each in held_answers(suite, store, rows, targets[-1]).values()
            }
    if judge.name in answerers:
        fix = tr("Name another judge, or add --allow-self-judge.")
        raise UserError(
            tr("{name} would grade its own answers, and models favour those.", name=judge.name), fix
        )


def _choose(rows: Rows, settings: Settings) -> list[Row]:
    only = {name.strip() for text in settings.only for name in _split(text, rows.by_id)}
    for name in sorted(only - rows.by_id.keys()):
        raise UserError(tr('there is no case "{name}".', name=name), did_you_mean(name, rows.by_id))
    layers, tags = (
        {name.strip().casefold() for text in texts for name in text.split(",")}
        for texts in (settings.layers, settings.tags)
    )
    for name in sorted(layers - set(LAYERS)):
        raise UserError(tr('there is no layer "{name}".', name=name), did_you_mean(name, LAYERS))
    chosen = [
        row
        for row in rows.all
        if not only or row.case.id in only
        if not layers or row.case.layer in layers
        if not tags or tags.intersection(row.case.tags)
    ]
    if rows.all and not chosen and not rows.problems:
        raise UserError(
            tr("no case is left to run."), tr("Check --only, --layer, --tag and --stage.")
        )
    return chosen


def _split(text: str, ids: Mapping[str, Row]) -> list[str]:
    return [text] if text in ids else text.split(",")


def _in_shard(rows: list[Row], shard: str | None) -> list[Row]:
    if shard is None:
        return rows
    parts = re.fullmatch(r"([1-9]\d*)/([1-9]\d*)", shard)
    if not parts or int(parts[1]) > int(parts[2]):
        raise UserError(
            tr('"{shard}" is not a shard.', shard=shard), tr("Write it as 2/4: the second of four.")
        )
    number, total = int(parts[1]), int(parts[2])
    return [row for row in rows if int(fingerprint(row.case.id), 16) % total == number - 1]


def _notices(
    rows: Rows, chosen: Sequence[Row], prompts: Sequence[Prompt], used: frozenset[str], asks: bool
) -> list[str]:
    table, notices = rows.table, list(rows.table.notices)
    read = {*used, "variant", "user_comment"}  # the A/B figures and `suggest` read these two
    read.update(name for name in rows.used if not (asks and is_context(name)))
    taken = {table.columns.get("case_id"), *(column for _, column in criteria_columns(table, used))}
    unused = [
        table.header[column]
        for name, column in table.own_columns.items()
        if name not in read and column not in taken
    ]
    if "input" in table.columns and all(
        placeholders(p.text) and not fills(p, "input") for p in prompts
    ):
        unused.insert(
            0,
            tr(
                "{column} (the prompt has no {{{{input}}}})",
                column=table.header[table.columns["input"]],
            ),
        )
    unused += [
        tr("{letter} (it has no header)", letter=letter) for letter in table.unnamed_columns()
    ]
    if unused:
        notices.append(tr("Columns not used: {names}.", names=", ".join(unused)))
    today = date.today()
    if stale := [row.case.id for row in chosen if row.case.expires and row.case.expires < today]:
        notices.append(tr("Stale cases, past their `expires` date: {names}.", names=listed(stale)))
    return notices
