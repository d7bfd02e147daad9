"""The calls that a run would make, and roughly what they would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from csv_evals.engine.grader import Grader
from csv_evals.engine.judge import Judge, ModelJudge
from csv_evals.engine.questions import question_on
from csv_evals.engine.targets import ModelTarget, SheetTarget, Target
from csv_evals.llm import Client, Model
from csv_evals.llm.prices import BATCH_SHARE, cost_of
from csv_evals.llm.request import BYTES_PER_TOKEN
from csv_evals.records import Answer, Case, Record
from csv_evals.results.answers import held_answers
from csv_evals.run.plan import Plan
from csv_evals.run.recover import recover_paid
from csv_evals.settings import Settings
from csv_evals.store import view_store

ANSWER_TOKENS = 500  # until an answer has been seen
VERDICT_TOKENS = 100  # for each question


class Calls(Record, frozen=True):
    role: str  # "model", "application" or "judge"
    name: str
    calls: int  # for a judge, at most: an answer may settle a criterion without it
    reused: int  # in the store, and free
    cost_usd: float | None


class _PlannedAttempt(Record, frozen=True):
    """One attempt at a case."""

    case: Case
    repeat: int
    answer: Answer | None  # None until it has been asked for
    call: object = None  # the same for attempts that would share one new answer


@dataclass
class _Tally:
    """The calls to one model."""

    new: set[object] = field(default_factory=set)
    reused: set[object] = field(default_factory=set)
    tokens_in: int = 0
    tokens_out: int = 0

    def add(self, call: object, tokens_in: int, tokens_out: int) -> None:
        if call not in self.new:
            self.new.add(call)
            self.tokens_in += tokens_in
            self.tokens_out += tokens_out

    def calls(self, role: str, name: str, model: Model | None, settings: Settings) -> Calls:
        count, cost = len(self.new), 0.0
        if count and model:
            # Priced one call at a time, as a very long request has a higher rate.
            tokens = self.tokens_in // count, self.tokens_out // count
            if (each := cost_of(model, *tokens, settings.prices)) is None:
                return Calls(role, name, count, len(self.reused), None)
            cost = each * count * (BATCH_SHARE if settings.batch else 1)
        return Calls(role, name, count, len(self.reused), round(cost, 6))


def estimate_calls(plan: Plan) -> list[Calls]:
    found, judge, judged = [], plan.grader.judge, _Tally()
    with view_store(plan.suite.store_path) as store:
        recover_paid(plan, store)
        client = Client(store, plan.settings)
        for target in plan.targets:
            attempts = list(_planned_attempts(plan, client, target))
            answer_tokens = _answer_tokens(plan, attempts)
            if not isinstance(target, SheetTarget):
                found.append(_answer_calls(target, attempts, answer_tokens))
            if judge:
                _count_judge(judged, client, plan.grader, judge, target, attempts, answer_tokens)
    if judge:
        model = judge.model if isinstance(judge, ModelJudge) else None
        found.append(judged.calls("judge", judge.name, model, plan.settings))
    return found


def _planned_attempts(plan: Plan, client: Client, target: Target) -> Iterator[_PlannedAttempt]:
    if isinstance(target, SheetTarget):
        answers = target.found  # an earlier pasted column has its own already
        if target is plan.targets[-1]:
            held = held_answers(plan.suite, client.store, plan.chosen, target)
            answers = {case_id: each.answers for case_id, each in held.items()}
        for case in plan.cases:
            for repeat, found in enumerate(answers[case.id]):
                if isinstance(found, Answer):
                    yield _PlannedAttempt(case, repeat, found)
        return
    judge = plan.grader.judge
    for case in plan.cases:
        for repeat in range(target.attempts(case)):
            answer = judge.kept_answer(client.store, target, case, repeat) if judge else None
            if isinstance(target, ModelTarget):
                request = target.request(case, repeat)
                yield _PlannedAttempt(case, repeat, answer or client.stored(request), request.key)
            else:
                yield _PlannedAttempt(case, repeat, answer, object())


def _answer_tokens(plan: Plan, attempts: Sequence[_PlannedAttempt]) -> int:
    """The likely length of an answer that is yet to come."""
    seen = [each.answer.tokens_out for each in attempts if each.answer and each.answer.tokens_out]
    outputs = (row["output"] for row in plan.chosen if row["output"].strip())
    seen = seen or [len(output.encode()) // BYTES_PER_TOKEN + 1 for output in outputs]
    return sum(seen) // len(seen) if seen else ANSWER_TOKENS


def _answer_calls(target: Target, attempts: Sequence[_PlannedAttempt], answer_tokens: int) -> Calls:
    tally = _Tally()
    for each in attempts:
        if each.answer:
            tally.reused.add(each.call)
        elif isinstance(target, ModelTarget):
            tally.add(each.call, target.request(each.case, each.repeat).tokens, answer_tokens)
        else:
            tally.add(each.call, 0, 0)
    if isinstance(target, ModelTarget):
        return tally.calls("model", target.name, target.model, target.settings)
    return tally.calls("application", target.name, None, target.settings)


def _count_judge(
    tally: _Tally,
    client: Client,
    grader: Grader,
    judge: Judge,
    target: Target,
    attempts: Sequence[_PlannedAttempt],
    answer_tokens: int,
) -> None:
    stand_in = Answer("." * (answer_tokens * BYTES_PER_TOKEN))
    counted: set[tuple[object, str]] = set()  # twin rows are asked a question once
    for each in attempts:
        answer = each.answer or stand_in
        subject = grader.subject(target, each.case, answer)
        criteria = grader.criteria(each.case)
        if answer.error or answer.cut_off or subject.is_empty:
            continue
        material = grader.material(target, subject, answer, each.repeat)
        if each.answer:
            about: object = judge.key(material)
            open_ones = grader.check([c for c in criteria if not c.is_slow], subject)[1]
            questions = judge.unanswered(client, material, open_ones)
            if open_ones and not questions:
                tally.reused.add(about)
        else:
            about = each.call
            questions = [question_on(c) for c in material.criteria if c.decider != "rule"]
        if questions := [q for q in questions if (about, q.key) not in counted]:
            counted.update((about, question.key) for question in questions)
            request = judge.request(material, questions) if isinstance(judge, ModelJudge) else None
            tally.add(object(), request.tokens if request else 0, VERDICT_TOKENS * len(questions))
