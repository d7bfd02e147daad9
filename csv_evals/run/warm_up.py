"""Loading what answers will need. Loaded as they arrive, it would count in their latency."""

import asyncio
import time

from csv_evals.engine.targets import Application, SheetTarget
from csv_evals.llm.prices import cost_of
from csv_evals.run.plan import Plan

IDLE_SECONDS = 0.01
MOST_CASES = 20  # whose rules are tried


async def warm_up(plan: Plan) -> None:
    """While the first replies are awaited. Where they may come at once, or are timed, before."""
    is_compared = len(plan.settings.model) > 1
    has_gate = any("latency" in gate for gate in plan.settings.gates)
    if not (is_compared or has_gate or isinstance(plan.targets[0], Application)):
        await _until_idle()
    from filelock import SoftFileLease  # noqa: F401  (for writing the results)

    for model in plan.models:
        cost_of(model, 1, 1, plan.settings.prices)
    if isinstance(plan.targets[0], SheetTarget):
        return  # no answer is awaited
    by_criteria = {row.case.criteria: row.case for row in plan.chosen}
    for case in list(by_criteria.values())[:MOST_CASES]:
        plan.grader.warm_up(case)


async def _until_idle() -> None:
    busy = IDLE_SECONDS
    while busy > IDLE_SECONDS / 2:
        before = time.thread_time()
        await asyncio.sleep(IDLE_SECONDS)
        busy = time.thread_time() - before
