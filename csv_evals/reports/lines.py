"""Lines for a terminal or a log, in which text from sheets and models stays text."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from csv_evals.display import plain
from csv_evals.language import current_language

Part = str | tuple[str, str]  # text, or text and its style
LABEL_WIDTHS = {"en": 10, "ru": 12}
COLOURS = {"PASS": "green", "FAIL": "red", "REVIEW": "yellow", "ERROR": "magenta"}


class Lines:
    """Gathers a page, and prints it at once."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._lines: list[Text] = []

    def add(self, *parts: Part, lead: Part = "") -> None:
        """One line. In a terminal, a long one wraps under the end of `lead`."""
        margin, body = _text(lead), Text.assemble(*map(_text, parts))
        room = self.console.width - margin.cell_len
        wraps = self.console.is_terminal and room >= 20 and body.cell_len > room
        for piece in body.wrap(self.console, room) if wraps else [body]:
            line = margin + piece
            line.rstrip()
            # GitHub Actions obeys a line that starts so, even after spaces.
            self._lines.append(Text("· ") + line if line.plain.lstrip().startswith("::") else line)
            margin = Text(" " * margin.cell_len)

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append(Text())

    def fact(self, label: str, *parts: Part) -> None:
        lead = f"{label}: " if label else ""
        self.add(*parts, lead=(lead.ljust(LABEL_WIDTHS[current_language()]), "dim"))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[Part]]) -> None:
        """Aligned columns."""
        cells = [[_text(cell) for cell in row] for row in ([(h, "bold") for h in header], *rows)]
        widths = [max(cell.cell_len for cell in column) + 2 for column in zip(*cells, strict=True)]
        if self.console.is_terminal:  # the first column gives way, so that rows do not wrap
            widths[0] = max(
                min(widths[0], self.console.width - sum(widths[1:])), min(widths[0], 16)
            )
        for row in cells:
            row[0].truncate(widths[0] - 2, overflow="ellipsis")
            padded = zip(row, widths, strict=True)
            self.add(*((c.plain + " " * (n - c.cell_len), str(c.style)) for c, n in padded))

    def print(self) -> None:
        if self._lines and not self._lines[-1]:
            self._lines.pop()
        if self._lines:
            self.console.print(Text("\n").join(self._lines), soft_wrap=True)


def _text(part: Part) -> Text:
    text, style = (part, "") if isinstance(part, str) else part
    # `##[` starts a command for a CI runner, wherever it stands in a line.
    return Text(" ".join(plain(text).splitlines()).replace("##[", "## ["), style)
