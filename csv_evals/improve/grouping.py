"""Sorting texts into a few named groups: notes into failure modes, questions into topics."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from csv_evals.display import shorten
from csv_evals.improve.task_model import TEXT, TaskModel, one_line
from csv_evals.llm.request import closed_object

OTHER = "other"
MOST_GROUPS = 8
LONGEST_TEXT = 1000
NAMING_CHARACTERS = 40_000  # groups show in a sample of this size; every text is then assigned


async def name_groups(
    task_model: TaskModel, task: str, texts: Sequence[str], known: Sequence[str] = ()
) -> dict[str, str] | None:
    """Each group's name and judge line. `known` names keep their spelling."""
    spelling = {name.casefold(): name for name in known}

    def read(reply: Any) -> dict[str, str] | None:
        groups: dict[str, str] = {}
        for group in reply["groups"]:
            name, line = shorten(one_line(group["name"])), one_line(group["judge"])
            has_room = len(groups) < MOST_GROUPS or name.casefold() in spelling
            if name and has_room and name.casefold() != OTHER:
                groups.setdefault(spelling.setdefault(name.casefold(), name), line)
        return groups or None

    shown, room = [], NAMING_CHARACTERS
    distinct = sorted({shorten(text, LONGEST_TEXT) for text in texts})
    for text in random.Random(0).sample(distinct, len(distinct)):
        if (room := room - len(text)) >= 0:
            shown.append(text)
    group, most = closed_object({"name": TEXT, "judge": TEXT}), min(MOST_GROUPS, len(distinct))
    shape = {"groups": {"type": "array", "items": group, "maxItems": len(known) + most}}
    return await task_model.ask(task, {"known_groups": sorted(known), "texts": shown}, shape, read)


async def assign(
    task_model: TaskModel, texts: Sequence[str], groups: Mapping[str, str]
) -> list[str | None]:
    """A group's name or OTHER for each text; None where the model gave no usable reply."""
    listed = [{"name": name, "judge": line} for name, line in groups.items()]
    short = [shorten(text, LONGEST_TEXT) for text in texts]
    return await task_model.choose("assign", short, [*groups, OTHER], lambda _: {"groups": listed})
