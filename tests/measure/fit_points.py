"""Fit the points of the number check's clues to labelled answers, and write points.toml.

    python tests/measure/fit_points.py [MORE_FILES_OR_FOLDERS...]

It reads data/tuning.csv.gz, and the development part of any more files. Run it after changing a
clue. It takes some minutes. docs/accuracy.md explains the method.
"""

import csv
import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from invented_numbers import part_of, read_rows
from scipy import optimize, sparse

from csv_evals.checks.grounding.claims import claims_of
from csv_evals.checks.grounding.facts import facts_of
from csv_evals.checks.grounding.verdicts import Audit
from csv_evals.checks.grounding.weighing import points
from csv_evals.checks.grounding.weighing.meanings import width, within

TUNING = Path(__file__).parent / "data" / "tuning.csv.gz"
HEADER = "# Written by tests/measure/fit_points.py. Points are logarithms of odds.\n"
LEAST_POINTS = 0.15  # smaller ones are dropped
LONGEST_EDIT = 200  # characters that a wrong answer may differ from its honest twin in


def is_honest(row):
    return (row.get("expected") or row["truth"]) == "PASS"


def audited(row):
    audit = Audit(claims_of(row["output"], facts_of(row["input"])), "")
    audit.verdicts()
    return audit


def weighed_claims(rows):
    """The numbers of honest answers. Their values show what their words meant."""
    for row in filter(is_honest, rows):
        audit = audited(row)
        for at, verdict in enumerate(audit.all):
            roles = {fact.role for fact in verdict.matches} or {""}
            is_weighed = verdict.claim.role in audit.weighed_roles and roles & {
                *audit.weighed_roles
            }
            if is_weighed and not audit.claims.is_implied(verdict.claim, audit.facts):
                yield verdict, audit.meanings(at)


def fact_examples(rows):
    for verdict, meanings in weighed_claims(rows):
        *facts, (_, none) = meanings.fact_options()
        fits = [(clues, any(fact is each for each in verdict.matches)) for fact, clues in facts]
        is_matched = any(is_fit for _, is_fit in fits)
        yield [*fits, (none, meanings.chance_of_a_match if is_matched else 1)]


def sum_examples(rows):
    for verdict, meanings in weighed_claims(rows):
        is_computed = not verdict.matches or (verdict.fact and verdict.fact.working)
        if is_computed and not verdict.claim.role:
            *sums, (_, none) = meanings.sum_options()
            fits = [(clues, bool(within([(1, each)], meanings.windows))) for each, clues in sums]
            # A sum that was not tried may have any of the values in view.
            yield [*fits, (none, width(meanings.windows[0]) * 0.55 + 1e-6)]


def doubt_examples(rows):
    honest = defaultdict(list)
    for row in filter(is_honest, rows):
        honest[row["input"]].append(row["output"])
    for row in rows:
        doubted = [verdict for verdict in audited(row).all if verdict.doubt]
        for verdict in doubted:
            if not verdict.doubt.is_plain:
                is_only = row.get("kind") == "made_up" and len(doubted) == 1 and not verdict.matches
                is_wrong = not is_honest(row) and is_the_wrong_one(verdict.claim, row, honest)
                is_wrong |= is_only
                if is_wrong or is_honest(row):
                    yield [((verdict.doubt.clues,), is_wrong), ((), not is_wrong)]


def is_the_wrong_one(claim, row, honest):
    """The row names its wrong numbers, or else they are where it and its honest twin differ."""
    if "bad_numbers" in row:
        return any(bad and bad in claim.text for bad in row["bad_numbers"].split("|"))
    text = row["output"]
    twins = honest[row["input"]]
    shared = [(same_start(text, twin), same_start(text[::-1], twin[::-1])) for twin in twins]
    head, tail = max(shared, key=sum, default=(0, 0))
    start, end = sorted((head, len(text) - tail))
    is_edit = head + tail > 0 and end - start < LONGEST_EDIT
    return is_edit and claim.number.end >= start and claim.number.start <= end


def same_start(one, other):
    differences = (
        at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]
    )
    return next(differences, min(len(one), len(other)))


def incidence(rows, columns):
    """A matrix that counts the keys of each row. `columns` numbers the keys as they come."""
    indices, ends = [], [0]
    for keys in rows:
        indices += [columns.setdefault(key, len(columns)) for key in keys]
        ends.append(len(indices))
    return sparse.csr_array((np.ones(len(indices)), indices, ends))


def fit(examples, penalty):
    """Multinomial logistic regression where the chosen option is known only by its likelihood.

    An example is a list of options, each with its groups of clues and with the likelihood of what
    was seen, had it been the chosen one.
    """
    examples = list(examples)
    options = [option for example in examples for option in example]
    owner = np.repeat(np.arange(len(examples)), list(map(len, examples)))
    likelihood = np.array([each for _, each in options], dtype=float)
    groups, clues = {}, {}
    has_group = incidence((found for found, _ in options), groups)
    has_clue = incidence(([(group[0], clue) for clue in group] for group in groups), clues)

    def loss_and_slope(weights):
        odds = np.exp(has_group @ (has_clue @ weights))
        whole, seen = np.bincount(owner, odds), np.bincount(owner, odds * likelihood)
        excess = odds / whole[owner] - odds * likelihood / seen[owner]
        loss = np.log(whole / seen).sum() + penalty / 2 * weights @ weights
        return loss, has_clue.T @ (has_group.T @ excess) + penalty * weights

    start = np.zeros(len(clues))
    best = optimize.minimize(
        loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}
    )
    tables = defaultdict(dict)
    for (table, clue), weight in sorted(zip(clues, best.x, strict=True)):
        if abs(weight) >= LEAST_POINTS:
            tables[table][clue] = round(float(weight), 1)
    return tables


def as_toml(tables):
    lines = [HEADER]
    for name, table in sorted(tables.items()):
        lines.append(f'\n["{name}"]\n')
        lines += [f"{json.dumps(clue, ensure_ascii=False)} = {table[clue]}\n" for clue in table]
    return "".join(lines)


def main():
    with gzip.open(TUNING, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows += [row for row in read_rows(map(Path, sys.argv[1:])) if part_of(row) == "development"]
    # Each step weighs with the points of the one before.
    for examples, penalty in ((fact_examples, 1.5), (sum_examples, 2), (doubt_examples, 1.5)):
        points.tables().update(fit(examples(rows), penalty))
        points.points.cache_clear()
    Path(points.__file__).with_suffix(".toml").write_text(as_toml(points.tables()), "utf-8")


if __name__ == "__main__":
    main()
