"""What a watched sheet may do: which models it may choose, and what it may spend in a day."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from typing import TypeVar

from csv_evals.errors import UserError
from csv_evals.improve.task_model import provider_models
from csv_evals.language import tr
from csv_evals.llm import Model, RunStopped
from csv_evals.llm.prices import cost_of
from csv_evals.reports.figures import dollars
from csv_evals.settings import Settings
from csv_evals.sheets import Sheet
from csv_evals.store import open_store
from csv_evals.store.spending import begin_spending, end_spending, spent_since

T = TypeVar("T")
ROUNDING = 1e-9  # USD


def models_in(settings: Settings) -> list[Model]:
    return provider_models((*settings.model, settings.judge), settings)


@dataclass(frozen=True)
class Limits:
    """`local` is always the settings as they would be without the sheet's `settings` tab."""

    sheet: Sheet
    allowed: Sequence[Model]
    daily: float | None  # USD
    call_cost: float  # USD that each call to an application counts as

    def check_choice(self, chosen: Settings, local: Settings) -> None:
        allowed = list(dict.fromkeys(map(str, [*self.allowed, *models_in(local)])))
        for name in (name for name in map(str, models_in(chosen)) if name not in allowed):
            fix = tr("Whoever starts csv-evals watch can add: --allow-model {name}", name=name)
            choices = tr("Choose from: {names}.", names=", ".join(allowed)) if allowed else ""
            what = tr("the sheet may not choose {name}.", name=name)
            raise UserError(what, " ".join([choices, fix]).strip(), tr("The settings tab"))

    def check_prices(self, models: Sequence[Model], local: Settings) -> None:
        unpriced = dict.fromkeys(m for m in models if cost_of(m, 1, 1, local.prices) is None)
        if self.daily is None or not unpriced:
            return
        names = ", ".join(map(str, unpriced))
        what = tr(
            "the price of {names} is not known, so the daily limit of {amount} cannot be kept.",
            names=names,
            amount=dollars(self.daily),
        )
        fix = tr(
            "Put this at the top of a file named csv-evals.toml, in the folder where"
            " csv-evals watch is started. 0 is right for a server of your own; otherwise"
            " write the USD for a million tokens."
        )
        lines = (f'prices."{model}" = {{ input = 0, output = 0 }}' for model in unpriced)
        raise UserError(what, "\n".join([fix, *lines]))

    def max_cost(self, local: Settings) -> float | None:
        """The most that the next job may spend."""
        if self.daily is None:
            return local.max_cost
        left = max(0.0, self.daily - self._spent_today())
        return left if local.max_cost is None else min(left, local.max_cost)

    def spend(self, job: Callable[[], T], cost: Callable[[T], float | None]) -> T:
        """Do a job, and charge it to the day."""
        self._spent_today()  # settles a job that was cut short, before this one adds to it
        with open_store() as store:
            entry = begin_spending(store, self.sheet.location)
        try:
            done = job()
        except RunStopped as error:
            raise self.used_up() or error from None
        if (usd := cost(done)) is not None:  # else it is settled like a job that was cut short
            with open_store() as store:
                end_spending(store, entry, usd)
        return done

    @contextmanager
    def charging_calls(self, calls: int) -> Iterator[None]:
        """Charge a run's calls to an application before it starts, or refuse the run.

        Such answers are not cached, so half a run would be paid for again.
        """
        if self.daily is None or not (usd := calls * self.call_cost):
            yield
            return
        if usd > (left := max(0.0, self.daily - self._spent_today())) + ROUNDING:
            what = tr(
                "this run's calls to the application count as {cost}, and {left} of the daily"
                " limit is left.",
                cost=dollars(usd),
                left=dollars(left),
            )
            fix = tr(
                "Run fewer cases or repeats, or wait until tomorrow. Whoever starts csv-evals"
                " watch can raise --max-cost, or say what a call really costs with --call-cost."
            )
            raise UserError(what, fix)
        with open_store() as store:
            entry = begin_spending(store, self.sheet.location)
            end_spending(store, entry, usd)
        try:
            yield
        except UserError:  # a run that has got an answer ends with a report instead
            with open_store() as store:
                end_spending(store, entry, 0.0)
            raise

    def used_up(self) -> UserError | None:
        """A job's own advice, to raise its --max-cost, is of no use to a person in the sheet."""
        if self.daily is None or self._spent_today() < self.daily - ROUNDING:
            return None
        return UserError(
            tr("the daily limit of {amount} is used up.", amount=dollars(self.daily)),
            tr("Run again tomorrow, or have csv-evals watch started with a higher --max-cost."),
        )

    def notices(self) -> list[str]:
        if self.daily is None or not (spent := self._spent_today()):
            return []
        amounts = {"spent": dollars(spent), "limit": dollars(self.daily)}
        return [tr("Spent today: {spent} of the daily limit of {limit}.", **amounts)]

    def _spent_today(self) -> float:
        midnight = datetime.combine(date.today(), datetime.min.time())
        with open_store() as store:
            return spent_since(store, self.sheet.location, midnight.timestamp())
