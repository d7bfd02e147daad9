"""The results files of shards, joined into one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.errors import UserError
from csv_evals.history.baselines import against_history, against_run, convert_format1
from csv_evals.history.gates import parse_gate
from csv_evals.history.regrade import regrade_baselines
from csv_evals.language import set_language, tr
from csv_evals.records import Run, fingerprint
from csv_evals.reports import Report
from csv_evals.results.paths import source_of
from csv_evals.results.read import (
    edited_since,
    language_of_results,
    read_rivals,
    read_run,
    without_edited,
)
from csv_evals.results.rows import Row, Rows
from csv_evals.results.suite import Suite
from csv_evals.results.write import write_results
from csv_evals.run.deliver import write_versions_tab
from csv_evals.run.past import load_run, new_run_id
from csv_evals.run.reconcile import finder, reconcile, save
from csv_evals.run.report_file import check_extras, write_extras
from csv_evals.run.versions import reconcile_rivals, with_rivals
from csv_evals.settings import load_settings
from csv_evals.sheets import FileSheet, open_file
from csv_evals.store import note_latest_store, open_store
from csv_evals.suite.cases import Context


@dataclass(frozen=True)
class Shard:
    sheet: FileSheet
    rows: Rows  # the whole sheet
    own: list[Row]  # what its own run filled in
    run: Run  # as the file alone tells it

    @property
    def setup(self) -> dict[str, object]:
        """What all shards must share, by the name that a message gives it."""
        run = self.run
        found = {"prompt": run.prompt.version, "params": run.params, "judge": run.judge}
        found |= {"model": "" if run.regraded else run.model, "stage": run.stage}
        found["versions"] = str([(each.model, each.prompt.version) for each in run.rivals])
        total = run.shard.partition("/")[2]
        return found | {"gates": run.gates, "cases": run.selection, tr("number of shards"): total}

    @property
    def repeats(self) -> set[int]:
        """The setting, as the rows with no `repeats` of their own show it."""
        return {len(r.attempts) for r in self.run.results if r.asked and not r.case.repeats}


def merge(files: Sequence[str | Path], out: str | Path, **options: Any) -> Report:
    """Join the shards into `out`. Options: `gates`, `baseline`, `junit` and `html`."""
    sheets = [open_file(Path(file)) for file in files]
    found = list(map(_read_shard, sheets))
    shards = _check_shards(found, sheets)
    first = shards[0]
    if Path(out).exists() and any(Path(out).samefile(file) for file in files):
        raise UserError(tr("is one of the shards."), tr("Name another file with --out."), str(out))
    settings = load_settings(source_of(Path(out)), options)
    check_extras(settings.junit, settings.html)
    # The shards carry their gates, so their settings file need not be on this machine.
    gates = tuple(options.get("gates") or first.run.gates or settings.gates)
    for gate in gates:
        parse_gate(gate)
    used = first.own[0].info.used if first.own[0].info else ()
    suite = Suite(first.run.suite, first.sheet, context=Context(used_columns=used, resources=None))
    suite.copy = suite.open_beside(Path(out))
    suite.check_writable()

    own = {row.case.id: row for shard in shards for row in shard.own}
    edited = {row.case.id for each in shards for row in each.own if edited_since(each.rows, row)}
    # The first file is the one that is copied, so its cells must be as they were run too.
    for case_id, row in own.items():
        if not first.rows.case_is_as_run(first.rows.by_id[case_id], row.info):
            edited.add(case_id)
    with open_store() as store:
        note_latest_store(store)
        run = read_run([own[row.case.id] for row in first.rows.all if row.case.id in own], store)
        run, notices = without_edited(run, edited)
        merged = [_as_merged(each, gates) for each in read_rivals(run, own, store)]
        rivals = reconcile_rivals(merged, suite, store)
        run = with_rivals(_as_merged(run, gates), rivals)
        stopped = next((shard.run.stopped for shard in shards if shard.run.stopped), "")
        run = replace(run, results_at=suite.copy.location, stopped=stopped)
        # A baseline that the shards already have is preferred to this machine's history.
        if rivals:
            run = against_run(run, rivals[0], "rival")
        elif settings.baseline:
            run = against_run(run, load_run(store, settings.baseline, as_baseline=True).run)
        elif run.baseline is None:
            convert_format1(store, run.suite)
            run = against_history(store, run)
        others = [sheet for sheet in sheets if sheet is not first.sheet]
        run = reconcile(regrade_baselines(run, finder(store)), suite, store, others=others)
        try:
            notices += write_results(suite, store, run, rivals, shard_rows=own)
        except OSError as error:
            what = tr("cannot be written ({why}).", why=error.strerror or error)
            raise UserError(what, tr("Name another file with --out."), str(out)) from None
        for rival in rivals:
            save(store, rival, suite)
        save(store, run, suite, rivals=rivals)
    report = Report(run, tuple(rivals), notices, str(out))
    report.notices.extend(write_versions_tab(suite.copy, report))
    write_extras(report, settings.junit, settings.html)
    return report


def _as_merged(run: Run, gates: tuple[str, ...]) -> Run:
    run_id = new_run_id(datetime.now(UTC))
    return replace(run, id=run_id, shard="", seconds=0.0, gates=gates, merged=True)


def _read_shard(sheet: FileSheet) -> Shard | None:
    """None if no shard's run filled a row in it."""
    rows = Rows(sheet.read(), Context(sheet.path.parent, resources=None))
    set_language(language_of_results(rows))
    if "run_info" not in rows.table.columns:
        fix = tr("Give the files that `run --shard` wrote.")
        raise UserError(tr("holds no results."), fix, sheet.name)
    # Rows that earlier runs left in the file are not this shard's.
    newest = max((row.run_id for row in rows.filled), default="")
    own = [row for row in rows.filled if row.run and row.run.id == newest and row.run.shard]
    return Shard(sheet, rows, own, read_run(own, None)) if own else None


def _check_shards(found: Sequence[Shard | None], sheets: Sequence[FileSheet]) -> list[Shard]:
    """Refuse missing, repeated or mismatched shards, and return those that have rows."""
    shards = [shard for shard in found if shard]
    if not shards:
        fix = tr("Make the files with: csv-evals run SHEET --shard 1/4 --out FILE")
        raise UserError(tr("none of these files is a shard's."), fix)
    first, by_name, repeats = shards[0], dict[str, str](), set[int]()
    set_language(first.run.lang)
    for shard in shards:
        name, number = shard.sheet.name, shard.run.shard
        unlike = [what for what, value in shard.setup.items() if value != first.setup[what]]
        repeats |= shard.repeats
        if len(repeats) > 1:
            unlike.append("repeats")
        if unlike:
            what = tr(
                "does not match {name}: it differs in its {names}.",
                name=first.sheet.name,
                names=listed(unlike),
            )
            fix = tr("Run every shard on the same sheet, with the same settings.")
            raise UserError(what, fix, name)
        if other := by_name.get(number):
            what = tr(
                "shard {number} is repeated: it is also in {other}.", number=number, other=other
            )
            raise UserError(what, tr("Give each shard once."), name)
        by_name[number] = name
    total = first.run.shard.partition("/")[2]
    if not total.isdecimal() or len(total) > 4:
        fix = tr("Use at most 9,999.")
        raise UserError(tr("there are too many shards."), fix, first.sheet.name)
    absent = [f"{n}/{total}" for n in range(1, int(total) + 1) if f"{n}/{total}" not in by_name]
    cases = sorted((r.case.id, r.case.fingerprint) for shard in shards for r in shard.run.results)
    is_whole = fingerprint(cases) == first.run.selection
    if absent and not is_whole:
        what = tr("a shard is missing: {names}.", names=listed(absent))
        raise UserError(what, tr("Give every shard's file."))
    if not is_whole or any(case_id not in first.rows.by_id for case_id, _ in cases):
        what = tr("rows are missing from the shards' files.")
        raise UserError(what, tr("Run those shards again."))
    # A shard with no cases does not record its number, so such files are only counted.
    empty = [sheet for sheet, shard in zip(sheets, found, strict=True) if shard is None]
    if spare := empty[len(absent) :]:
        raise UserError(tr("is not one of these shards."), tr("Leave it out."), spare[0].name)
    return shards
