"""Which of a workbook's or spreadsheet's tabs hold cases, and which are ours."""

from collections.abc import Iterable, Mapping

from csv_evals.errors import UserError, did_you_mean
from csv_evals.language import tr
from csv_evals.sheets.columns import CRITERIA, is_expected, known_name, normalise, reference_rank
from csv_evals.sheets.table import Grid, find_header

SERVICE_TABS = {
    "prompt": ("промпт", "промт"),
    "settings": ("настройки",),
    "help": ("справка", "помощь"),
    "summary": ("сводка", "итоги"),
}


def service_tab(title: str) -> str | None:
    """`prompt`, `settings`, `help` or `summary`, if that is what a tab's title says."""
    word = normalise(title)
    return next((name for name, others in SERVICE_TABS.items() if word in (name, *others)), None)


def no_such_tab(wanted: str, titles: Iterable[str], where: str) -> UserError:
    what = tr('has no tab "{wanted}".', wanted=wanted)
    return UserError(what, did_you_mean(wanted, titles), where)


def _cases_score(grid: Grid) -> int:
    """How much a tab looks like cases, from 0 to 4. One that explains the columns gets 1."""
    header = [] if (row := find_header(grid)) is None else grid[row]
    names = set(filter(None, map(known_name, header)))
    if "input" in names and any(reference_rank(cell) is not None for cell in header):
        return 4
    graded = any(map(is_expected, header)) or (len(names) > 1 and names.intersection(CRITERIA))
    if not graded and len(names) < 2:
        return len(names)
    # A tab of criteria alone is for `--criteria`, and the cases beside it may have none.
    asks = any(known_name(h) not in ("case_id", "manual_note", *CRITERIA) for h in header if h)
    return 3 + bool(graded) if asks else 2


def likeliest_tab(tops: Mapping[str, Grid]) -> tuple[str, list[str]]:
    """The default tab's title, and a notice of those that a person may think were read too."""
    scores = {title: -1 if service_tab(title) else _cases_score(top) for title, top in tops.items()}
    title = max(scores, key=scores.__getitem__)
    others = ", ".join(each for each in scores if each != title and scores[each] == 4)
    notice = tr("Other tabs hold cases too: {tabs}. Use --tab NAME.", tabs=others)
    return title, [notice] if others else []


def tabs_of_cases(tops: Mapping[str, Grid]) -> list[str]:
    """The default tab's title, then those of the others that may hold cases."""
    others = (t for t, top in tops.items() if not service_tab(t) and _cases_score(top) > 1)
    return list(dict.fromkeys([likeliest_tab(tops)[0], *others]))


def _has_run_info(top: Grid) -> bool:
    return (row := find_header(top)) is not None and "run_info" in map(normalise, top[row])


def filled_tabs(tops: Mapping[str, Grid]) -> dict[str, Grid]:
    return {title: top for title, top in tops.items() if _has_run_info(top)}
