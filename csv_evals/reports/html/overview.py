"""The parts of a report that are about the whole run, as data for the components."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from csv_evals.display import listed
from csv_evals.history.compare import Comparison, changed_passages, prompt_text, served_versions
from csv_evals.history.gates import Rate, measure
from csv_evals.records import PASTED, Prompt, Run, total_cost
from csv_evals.reports import figures
from csv_evals.reports.html.marks import differences
from csv_evals.reports.report import Report
from csv_evals.stats import about_chance
from csv_evals.store.runs import PastRun

RUNS_CHARTED = 30

Data = dict[str, object]


def summary(report: Report) -> Data:
    run, comparison, core = report.run, report.comparison, report.by_layer.get("core")
    return {
        "verdict": report.verdict,
        "sheet": run.suite,
        "model": run.model,
        "started": run.started,
        "rate": _rate(report.pass_rate),
        "counts": report.counts,
        "core": figures.share_text(core) if core else "",
        "complex_score": _complex_score(report),
        "user_rating": report.metrics["user_feedback_score"],
        "regressed": len(report.regressed_ids),
        "fixed": len(report.fixed),
        "gates": gates(report),
        "default_gate": not run.gates,
        "stopped": report.stopped,
        "comparison": comparison and _comparison(comparison, run),
        "notes": list(filter(None, (report.calibration, *report.caveats, *report.notices))),
    }


def gates(report: Report) -> list[Data]:
    return [{"state": gate.state, "text": str(gate)} for gate in report.gates]


def _complex_score(report: Report) -> list[float]:
    """The score, or while cases are undecided, its lowest and highest. Empty if none is scored."""
    score = measure("complex_case_score", report.results, report.run)
    return sorted(set(score.bounds)) if score.bounds and score.value is not None else []


def _comparison(comparison: Comparison, run: Run) -> Data:
    return {
        "sentence": comparison.sentence,
        "baseline": comparison.against,
        "warning": comparison.warning,
        "undecided": len(comparison.undecided),
        "differences": comparison.differences,
        "prompt_changes": prompt_changes(comparison.baseline.prompt, run.prompt),
    }


def prompt_changes(old: Prompt, new: Prompt) -> list[list[Data]]:
    """Each changed passage, before and after, with a line around it. Empty if a text is unknown."""
    passages: list[list[Data]] = []
    for lines in changed_passages(old, new):
        texts = [
            "\n".join(line for side, line in lines if side != other).strip("\n")
            for other in ("new", "old")
        ]
        sides = zip(texts, differences(*texts), strict=True)
        passages.append([{"text": text, "marks": marks} for text, marks in sides])
    return passages


def version_rows(whole: Report) -> list[Data]:
    """The baseline first. A cost is what the answers cost when asked, even if they were reused."""
    rows: list[Data] = []
    for report, name in zip(whole.by_version.values(), _version_names(whole.versions), strict=True):
        run = report.run
        attempts = [attempt for result in run.results for attempt in result.attempts]
        answers = total_cost(attempt.answer.cost for attempt in attempts if attempt.answer)
        judging = total_cost(call.cost for attempt in attempts for call in attempt.judge_calls)
        rows.append(
            {
                "name": name,
                "rate": _rate(report.pass_rate),
                "regressed": len(report.regressed),
                "fixed": len(report.fixed),
                "cost": None if run.model == PASTED else figures.dollars(answers),
                "judge_cost": figures.dollars(judging) if run.judge else None,
                "latency": report.latency,
            }
        )
    return rows


def _version_names(runs: Sequence[Run]) -> list[str]:
    """By what tells them apart; empty where nothing does."""
    models, prompts = [run.model for run in runs], [run.prompt.source for run in runs]
    both = [f"{model} · {prompt}" for model, prompt in zip(models, prompts, strict=True)]
    given = [run.version for run in runs]
    distinct = (
        names
        for names in (given, models, prompts, both)
        if all(names) and len(set(names)) == len(runs)
    )
    return next(distinct, [""] * len(runs))


def rates(report: Report) -> Data:
    def rows(found: Mapping[str, Rate]) -> list[Data]:
        return [{"name": name, **_rate(rate)} for name, rate in found.items()]

    return {
        "criterion": rows(report.by_criterion),
        "layer": rows(report.by_layer),
        "tag": rows(report.by_tag),
    }


def trend(run: Run, past: Sequence[PastRun]) -> list[Data]:
    """The runs up to this one: a series for each model."""
    ids = [each.run.id for each in past]
    until = past[: ids.index(run.id) + 1] if run.id in ids else []
    measured = [each for each in until if sum(each.summary.counts.values())]
    by_model = defaultdict(list)
    for each in measured[-RUNS_CHARTED:]:
        by_model[each.run.model].append(each)
    return [
        {"model": model, "runs": [_point(*pair, run) for pair in pairwise([runs[0], *runs])]}
        for model, runs in by_model.items()
    ]


def _point(previous: PastRun, past: PastRun, current: Run) -> Data:
    run = past.run
    return {
        **_rate(figures.rate_of_counts(past.summary.counts)),
        "started": run.started,
        "current": run.id == current.id,
        "new_prompt": run.prompt.version != previous.run.prompt.version,
        "other_cases": (run.selection, run.shard) != (current.selection, current.shard),
    }


def variants(report: Report) -> list[Data]:
    def chance(p_value: float | None) -> str:
        """The more variants are tried, the likelier one differs by luck (Bonferroni)."""
        tried = len(report.variants) - 1
        return "" if p_value is None else about_chance(min(p_value * tried, 1.0))

    return [
        {
            "name": arm.name,
            "rate": _rate(arm.rate),
            "rate_chance": chance(arm.rate_p_value),
            "rating": arm.feedback,
            "ratings": arm.ratings,
            "rating_chance": chance(arm.feedback_p_value),
        }
        for arm in report.variants
    ]


def facts(report: Report) -> Data:
    """By the keys of `fact.*` in `strings.py`. An empty one is not shown."""
    run, comparison = report.run, report.comparison
    changed = report.regressed or report.fixed
    return {
        "run": run.id,
        "sheet": run.suite,
        "results": report.saved_to,
        "model": run.model,
        "served": ", ".join(served_versions(run)),
        "parameters": ", ".join(f"{name}={value}" for name, value in run.params.items()),
        "prompt_source": run.prompt.source,
        "prompt_version": run.prompt.version if run.prompt.version != "none" else "",
        "judge": run.judge,
        "stage": run.stage,
        "shard": run.shard,
        "chance": about_chance(comparison.p_value) if comparison and changed else "",
        "removed": comparison and listed(comparison.removed, 50),
        "cost": str(report.cost),
        "latency": str(report.latency or ""),
        "seconds": run.seconds,
        "prompt": prompt_text(run.prompt),
    }


def _rate(rate: Rate) -> Data:
    return {
        "passed": rate.passed,
        "undecided": rate.undecided,
        "total": rate.total,
        "percent": figures.share_text(rate),
        "margin": figures.margin_text(rate),
    }
