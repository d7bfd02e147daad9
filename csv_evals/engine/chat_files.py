"""The files that carry a chat judge's questions and replies, beside the sheet.

A file that a person has written in is never changed or removed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from csv_evals.encoding import read_text
from csv_evals.engine.replies import CODE, Verdicts, read_chat_reply
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import text_fingerprint
from csv_evals.settings import local_name

# The fingerprint tells our own text from one that a person has added to.
ENDING = "\n\nEnd of text {fingerprint}. Now reply, with one line for each code.\n"


class ChatFiles:
    def __init__(self, sheet: Path | None) -> None:
        """A sheet that is not a file has them in the working folder."""
        self.stem = sheet.with_suffix("") if sheet else Path("judge")
        self.reply = next(self._names("reply"))

    def questions(self) -> list[str]:
        """The texts that the last run left, each to be pasted into a chat."""
        return list(self._own_questions().values())

    def add_reply(self, text: str) -> int:
        """Save a reply for the next run, and return how many open questions it answers."""
        asked = {code for each in self.questions() for code in CODE.findall(each)}
        if CODE.search(text):  # the clipboard may as well hold a password
            self._create(next(path for path in self._names("reply") if not path.exists()), text)
        return sum(code in asked for code, verdict in read_chat_reply(text).items() if verdict)

    def exist(self) -> bool:
        return bool(self._found("questions") or self._found("reply"))

    def has_reply(self) -> bool:
        return any(path.stat().st_size for path in self._found("reply"))

    def read_replies(self) -> tuple[Verdicts, list[str]]:
        """The verdicts by code, a later file's over an earlier one's, and what was unreadable."""
        verdicts: Verdicts = {}
        problems = []
        # People also paste a reply under its questions.
        paths = [*self._found("questions"), *self._found("reply")]
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns):
            try:
                verdicts |= read_chat_reply(read_text(path))
            except UserError as error:
                problems.append(str(error))
        return verdicts, problems

    def write_questions(self, texts: Sequence[str]) -> list[Path]:
        """Replace the earlier questions, and make an empty file for the reply if there is none."""
        for path in self._own_questions():
            try:
                path.unlink()
            except OSError as error:
                raise _unwritable(path, error) from None
        free = (path for path in self._names("questions") if not path.exists())
        written = dict(zip(free, texts, strict=False))
        for path, text in written.items():
            self._create(path, text + ENDING.format(fingerprint=text_fingerprint(text)))
        if texts and not self.reply.exists():
            self._create(self.reply, "")
        return list(written)

    def _own_questions(self) -> dict[Path, str]:
        own = {}
        for path in self._found("questions"):
            try:
                text = path.read_text(encoding="utf-8-sig", errors="replace")
            except OSError:
                continue
            body = text.rpartition(ENDING.partition("{")[0])[0]
            if text == body + ENDING.format(fingerprint=text_fingerprint(body)):
                own[path] = text
        return own

    def _names(self, kind: str) -> Iterator[Path]:
        for number in count(1):
            suffix = f"-{number}" if number > 1 else ""
            yield self.stem.with_name(f"{self.stem.name}.{kind}{suffix}.txt")

    def _found(self, kind: str) -> list[Path]:
        """In their order, and also under the names that Notepad or a browser gives."""
        name = re.compile(rf"{re.escape(self.stem.name)}\.{kind}.*\.(txt|md)", re.IGNORECASE)
        paths = (p for p in self.stem.parent.glob("*") if name.fullmatch(p.name) and p.is_file())
        return sorted(paths, key=lambda path: (len(path.name), path.name))

    def _create(self, path: Path, text: str) -> None:
        try:
            with path.open("x", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except OSError as error:
            raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> UserError:
    fix = tr("Close it, or move the sheet to a folder that you can write to, and run again.")
    return UserError(tr("cannot be written ({why}).", why=error.strerror), fix, local_name(path))
