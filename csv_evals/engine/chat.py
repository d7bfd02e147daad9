"""`--judge chat`: a person carries the questions to any chat window, and brings the reply back."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.engine.chat_files import ChatFiles
from csv_evals.engine.judge import Judge, Replies
from csv_evals.engine.questions import Material, Question, instructions
from csv_evals.engine.replies import CODE, Verdicts
from csv_evals.engine.targets import SheetTarget, Target
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm import Client
from csv_evals.records import Answer, Case, Record, Verdict, fingerprint
from csv_evals.settings import Settings, local_name
from csv_evals.store import Store
from csv_evals.store import verdicts as stored
from csv_evals.store.verdicts import Kept

CHAT = "chat"
# For one text: free chats refuse a longer message, and cut a longer reply short.
MOST_CHARACTERS = 20_000
MOST_QUESTIONS = 50
LONG_MESSAGE = 200  # characters, from which a repeated system prompt is referred to instead


def is_chat(judge: str) -> bool:
    return judge.strip().casefold() in (CHAT, "чат")


class _Item(Record, frozen=True):
    """An answer, with the open questions about it by their codes."""

    material: Material
    questions: dict[str, Question]


class ChatJudge(Judge):
    name = CHAT

    def __init__(self, files: ChatFiles, settings: Settings) -> None:
        super().__init__(settings, CHAT)
        self.files = files
        self._sheet = local_name(files.reply)
        self._earlier: dict[str, Kept] | None = None  # from runs that are waiting for a reply
        self._abandoned: list[str] = []
        self._used: dict[str, Kept] = {}  # by this run
        self._open: dict[str, _Item] = {}
        self._answered = 0

    def kept_answer(self, store: Store, target: Target, case: Case, repeat: int) -> Answer | None:
        for key in self._answer_keys(target, case, repeat):
            if (kept := self._kept(store).get(key)) and kept.answer:
                return replace(kept.answer, reused=True)
        return None

    def keep_answer(self, target: Target, case: Case, repeat: int, answer: Answer) -> None:
        """Keep even one with no open question: a fresh answer could raise one on every run."""
        if not answer.error:
            self._used |= dict.fromkeys(self._answer_keys(target, case, repeat), Kept(answer))

    def finish(self, store: Store, stopped: bool) -> list[str]:
        stored.forget_kept(store, self._sheet, self._abandoned)
        if self._open:
            stored.save_kept(store, self._sheet, self._used)
        elif stopped:
            return []
        else:
            stored.forget_kept(store, self._sheet, self._used)
        try:
            paths = self.files.write_questions(_texts(list(self._open.values())))
        except UserError as error:
            return [tr("The questions for the chat were not saved. {error}", error=error)]
        return self._notices([local_name(path) for path in paths]) if paths else []

    def _notices(self, names: Sequence[str]) -> list[str]:
        verdicts, notices = self._replies[0], list(self._replies[1])
        codes = [code for item in self._open.values() for code in item.questions]
        reply = local_name(self.files.reply)
        if unclear := [code for code in codes if code in verdicts]:
            notices.append(
                tr(
                    "The chat's reply has two verdicts, or one of the wrong kind, for {unclear}."
                    " Leave only the right one in the file.",
                    unclear=listed(unclear),
                )
            )
        elif self.files.has_reply() and not self._answered:
            notices.append(
                tr("Nothing in {reply} is a verdict on these answers and criteria.", reply=reply)
            )
        notices.append(tr("Questions waiting for the judge: {n:,}.", n=len(codes)))
        if len(names) == 1:
            notices.append(tr("1. Paste all of {name} into any AI chat.", name=names[0]))
            notices.append(
                tr("2. Paste its reply at the end of {reply}, and save the file.", reply=reply)
            )
        else:
            notices.append(
                tr("1. Paste each of these into a new AI chat: {names}.", names=listed(names))
            )
            notices.append(
                tr("2. Paste each reply at the end of {reply}, and save the file.", reply=reply)
            )
        notices.append(tr("3. Run the same command again."))
        if any(kept.answer for kept in self._used.values()):
            notices.append(
                tr(
                    "Until then the answers are kept. To get new ones instead, delete the files of"
                    " questions and replies."
                )
            )
        return notices

    def _answer_keys(self, target: Target, case: Case, repeat: int) -> list[str]:
        """The second key finds a case whose id has changed."""
        if isinstance(target, SheetTarget):
            return []
        asked = (target.name, target.shown_params, target.asked(case), repeat)
        return [fingerprint(asked, case.id, length=32), fingerprint(asked, length=32)]

    def _kept(self, store: Store) -> dict[str, Kept]:
        if self._earlier is None:
            self._earlier = stored.load_kept(store, self._sheet)
            if not self.files.exist():
                self._abandoned, self._earlier = list(self._earlier), {}
        return self._earlier

    @cached_property
    def _replies(self) -> tuple[Verdicts, list[str]]:
        return self.files.read_replies()

    def _code(self, key: str, question: Question) -> str:
        """It stands for this answer and criterion alone, and with --no-cache for this asking."""
        since = self._used[key + question.key].since
        return "Q" + fingerprint(key, question.key, since, length=10).upper()

    def _recall(
        self, client: Client, key: str, material: Material, questions: Sequence[Question]
    ) -> tuple[dict[str, Verdict], dict[str, Verdict]]:
        since = {}
        for question in questions:
            kept = self._kept(client.store).get(key + question.key, Kept(since=self._since))
            self._used[key + question.key], since[question.key] = kept, kept.since
        known, found = stored.find_verdicts(client.store, key, since), {}
        for question in questions:
            code, earlier = self._code(key, question), known.get(question.key)
            # A corrected reply counts, but not over a verdict that --no-cache asked for since.
            if code not in self._replies[0] or (earlier and earlier.code != code):
                continue
            verdict = self._replies[0][code]
            if not (verdict and question.takes(verdict)):
                known.pop(question.key, None)
                continue
            self._answered += 1
            if (verdict := replace(verdict, code=code)) != earlier:
                found[question.key] = verdict
        return known, found

    async def _ask(
        self,
        client: Client,
        key: str,
        material: Material,
        questions: Sequence[Question],
        replies: Replies,
    ) -> list[Answer]:
        item = self._open.setdefault(key, _Item(material, {}))
        for question in questions:
            self._used.setdefault(key + question.key, Kept(since=self._since))
            item.questions[self._code(key, question)] = question
        return []


def _texts(items: Sequence[_Item]) -> list[str]:
    """Each stands alone, and an answer is never split between two."""
    texts: list[str] = []
    blocks: list[str] = []
    questions: list[Question] = []
    prompts: dict[str, int] = {}
    guides: set[str] = set()

    def close() -> None:
        texts.append("\n\n".join([instructions(questions, *guides, "chat"), *blocks]))
        for each in (blocks, questions, prompts, guides):
            each.clear()

    for item in items:
        block = _block(item, len(blocks) + 1, prompts)
        is_long = sum(map(len, blocks)) + len(block) > MOST_CHARACTERS
        if blocks and (is_long or len(questions) + len(item.questions) > MOST_QUESTIONS):
            close()
            block = _block(item, 1, prompts)
        blocks.append(block)
        guides.update(item.material.guides)
        questions += item.questions.values()
    if blocks:
        close()
    return texts


def _block(item: _Item, number: int, prompts: dict[str, int]) -> str:
    """`prompts` has the number of the answer with which each system prompt was given in full."""
    conversation = []
    for message in item.material.conversation:
        if message.role == "system" and len(message.content) > LONG_MESSAGE:
            first = prompts.setdefault(message.content, number)
            if first != number:
                message = replace(message, content=f"(the same as for answer {first})")
        conversation.append(message)
    data = replace(item.material, conversation=conversation).data
    lines = [f"Answer {number}", f"Data: {_without_codes(msgspec.json.encode(data).decode())}"]
    if names := [Path(file.path).name for file in item.material.files]:
        files = _without_codes(msgspec.json.encode(names).decode())
        lines.append(
            f"The assistant also saw {files}. If that is not attached here,"
            " ask for it, and leave out the criteria that need it."
        )
    for code, question in item.questions.items():
        note = f" Note: {msgspec.json.encode(question.note).decode()}" if question.note else ""
        lines.append(f"{code} asks: {_without_codes(' '.join(question.demand.split()) + note)}")
    return "\n".join(lines)


def _without_codes(text: str) -> str:
    """So that the text is not read as a verdict if it is pasted back."""
    return CODE.sub(lambda code: f"{code[0][:4]}…", text)
