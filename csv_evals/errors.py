"""Problems that the user can mend. They are printed plainly, with no traceback."""

from collections.abc import Iterable, Sequence

from csv_evals.language import tr

MOST_SHOWN = 30


class UserError(Exception):
    """Says where the problem is, what it is, and what to do next."""

    def __init__(self, what: str, fix: str = "", where: str = "") -> None:
        super().__init__(what, fix, where)
        self.what, self.fix, self.where = what, fix, where

    def at(self, where: str) -> "UserError":
        return UserError(self.what, self.fix, where)

    def __str__(self) -> str:
        first = f"{self.where}: {self.what}" if self.where else self.what
        return f"{first}\n{self.fix}".rstrip()


def raise_all(problems: Sequence[UserError]) -> None:
    """Report problems together, so that one round of edits mends them all."""
    if len(problems) == 1:
        raise problems[0]
    if problems:
        hidden = len(problems) - MOST_SHOWN
        more = ""
        if hidden > 0:
            more = "\n" + tr("…and {n} more. `csv-evals check` lists them all.", n=hidden)
        raise UserError("\n\n".join(map(str, problems[:MOST_SHOWN])), more)


def explain_os_error(error: OSError) -> UserError:
    fix = tr("Check the name, the permissions and the free space.")
    return UserError(f"{error.strerror or error}.", fix, str(error.filename or ""))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known one, or else all of them."""
    from difflib import get_close_matches

    names = list(known)
    if close := get_close_matches(word, names, n=1):
        return tr("Did you mean {name}?", name=close[0])
    return tr("Choose from: {names}.", names=", ".join(names[:40])) if names else ""
