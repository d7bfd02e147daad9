"""The weight and the scale that may end a line for the judge."""

import re

from msgspec.structs import replace

from csv_evals.checks.criterion import Criterion
from csv_evals.checks.normalize import fold
from csv_evals.checks.patterns import lazy
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr

ENDING = lazy(r"\(([^()]*)\)\.?$")
WEIGHT = lazy(r"(?:weight|вес)\s*[:=]?\s*(\d+(?:[.,]\d+)?|\.\d+)\s*(%?)")
SCALE = lazy(
    r"(?:(?:scale|score|шкала|оценка):? )?(?:от )?(\d{1,3}) ?(?:-|to|до) ?(\d{1,3})[,;]? ?"
    r"(?:at least|min(?:imum)?|pass(?: at)?|>=|≥|не менее|не меньше|не ниже|минимум|от)"
    r":? ?(\d{1,3})"
)


def with_weight_and_scale(criterion: Criterion) -> Criterion:
    """Take `(weight 0.4)` and `(1-5, at least 3)` off the end, in one pair of brackets or two."""
    ending = ENDING.search(criterion.text)
    if not ending or not ending.start():
        return criterion
    inside = fold(ending[1])
    weight, scale = WEIGHT.search(inside), SCALE.search(inside)
    if SCALE.sub("", WEIGHT.sub("", inside)).strip(",; ") or not (weight or scale):
        if re.match(r"(?:weight|вес)\b\W*\S*$|(?:scale |шкала )?[01]-(?:5|10)\b(?:,|$)", inside):
            fix = tr("End the line like (weight 0.4) or (1-5, at least 3).")
            raise UserError(
                tr("({ending}) is not a weight or a scale with a bar.", ending=shorten(ending[1])),
                fix,
            )
        return criterion
    criterion = replace(criterion, text=criterion.text[: ending.start()].rstrip())
    if scale:
        low, high, least = map(int, scale.groups())
        if not low <= least <= high or low == high:
            fix = tr("Write it like (1-5, at least 3).")
            raise UserError(
                tr(
                    "{least} is not a bar on a scale from {low} to {high}.",
                    least=least,
                    low=low,
                    high=high,
                ),
                fix,
            )
        reading = tr(
            "{reading}, at least {least} of {high}",
            reading=criterion.reading,
            least=least,
            high=high,
        )
        criterion = replace(criterion, scale=(low, high, least), reading=reading)
    if weight:
        share = float(weight[1].replace(",", ".")) / (100 if weight[2] else 1)
        reading = tr("{reading}, weight {weight:g}", reading=criterion.reading, weight=share)
        criterion = replace(criterion, weight=share, reading=reading)
    return with_weight_and_scale(criterion)
