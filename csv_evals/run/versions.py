"""What is set side by side: every model with every prompt, or several pasted columns."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from msgspec.structs import replace

from csv_evals.display import shorten
from csv_evals.engine.targets import SheetTarget, Target, make_target
from csv_evals.errors import UserError
from csv_evals.history.baselines import against_run
from csv_evals.history.regrade import regrade_baselines
from csv_evals.language import tr
from csv_evals.records import Answer, Prompt, Run
from csv_evals.results.answers import NO_MODEL
from csv_evals.results.suite import Suite
from csv_evals.results.version_columns import pasted_versions
from csv_evals.run.reconcile import finder, reconcile
from csv_evals.settings import Settings
from csv_evals.store import Store


def make_targets(prompts: Sequence[Prompt], settings: Settings) -> list[Target]:
    models = [None] if settings.pasted or not settings.model else settings.model
    if len(prompts) > 1 and models[0] is None:
        what = tr("several prompts need a model to answer them.")
        raise UserError(what, tr("Name one with --model."))
    return [make_target(model, prompt, settings) for model in models for prompt in prompts]


def choose_pasted_columns(suite: Suite) -> list[int]:
    """The pasted versions' columns, if any. The last of them becomes the suite's `output`."""
    rows = suite.rows()
    columns = pasted_versions(rows.table, rows.used)
    if not columns or any(row.written for row in rows.all):
        return []
    own = {column: name for name, column in rows.table.own_columns.items()}
    suite.answer_column = own.get(columns[-1], "")
    return columns


def column_target(suite: Suite, column: int) -> Target:
    target = SheetTarget(suite.prompts[0], suite.settings)
    cells = ((row.case.id, row.table.at(row.number, column)) for row in suite.rows().all)
    target.found = {
        case_id: [Answer(cell, pasted=True) if cell.strip() else tr(NO_MODEL)]
        for case_id, cell in cells
    }
    return target


def version_names(targets: Sequence[Target], headers: Sequence[str]) -> list[str]:
    """Name each version by what differs among them. `headers` are those of pasted columns."""
    if len(targets) == 1:
        return [""]
    models, prompts = [each.name for each in targets], [each.prompt.source for each in targets]
    files = [PurePath(source).name for source in prompts]
    prompts = files if len(set(files)) == len(set(prompts)) else prompts
    differing = [names for names in (models, prompts) if len(set(names)) > 1] or [models]
    seen, names = Counter[str](), []
    for name in headers or map(" · ".join, zip(*differing, strict=True)):
        name = shorten(name, 80)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def reconcile_rivals(
    rivals: Sequence[Run], suite: Suite | None, store: Store, save: bool = True
) -> list[Run]:
    """The versions before the last as they now stand, each set against the first."""
    done: list[Run] = []
    for each in rivals:
        if done:
            each = regrade_baselines(against_run(each, done[0], "rival"), finder(store))
        done.append(reconcile(each, suite, store, save))
    return done


def with_rivals(run: Run, rivals: Sequence[Run]) -> Run:
    """The last version names the others, so that a later report finds them."""
    names = (
        Run(r.id, r.started, "", Prompt(recorded=r.prompt.version), r.model, version=r.version)
        for r in rivals
    )
    return replace(run, rivals=tuple(names))
