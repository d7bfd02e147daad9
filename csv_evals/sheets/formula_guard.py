"""Keeping the text in a CSV from running as a formula when a spreadsheet opens it.

A guard goes before whatever would start a formula, and is taken off again on reading.
"""

import re

# In a results file or a sample of logs, every such apostrophe is ours.
PLAIN_GUARD = "'"
# Any other file may have a person's own apostrophes, so a no-break space tells ours from them.
MARKED_GUARD = "'\xa0"

# A signed number is harmless, and stays as typed.
_AT_START = r"(?![+-]\d[\d .,]*%?\Z)[=+\-@＝＋－＠\t\r\n]"
# A spreadsheet that expects another separator splits a cell, so each piece needs a guard too.
# A list's "- item" is harmless: after a sign, only a call, a link or a sum is guarded.
_BREAKS = r",;\t\r\n"
_INSIDE = rf'"*+(?:[=＝]|[+\-@＋－＠](?:[^{_BREAKS}]*?(?:\w\(|\|\S|\w![A-Z$])|[\d.]++[-+*/^]\d))'
# Searching for one separator at a time is several times as quick, and rules out most cells.
_SIGN_AFTER = {each: re.compile(each + "['\xa0\"]*+[-=+@＝＋－＠]") for each in ",;\t\r\n"}


class Guard:
    def __init__(self, mark: str) -> None:
        self.mark = mark
        # Text that already starts with the guard gets a second, so that removing one restores it.
        self._at_start = re.compile(rf"(?:{mark})*+{_AT_START}")
        self._inside = re.compile(rf"([{_BREAKS}])(?=(?:{mark})*+{_INSIDE})")
        self._guarded_inside = re.compile(rf"([{_BREAKS}]){mark}(?=(?:{mark})*+{_INSIDE})")

    def add(self, text: str) -> str:
        start = self.mark if self._at_start.match(text) else ""
        if _has_sign_after_break(text):
            text = self._inside.sub(lambda found: found[0] + self.mark, text)
        return start + text

    def remove(self, text: str) -> str:
        if self.mark not in text:
            return text
        if _has_sign_after_break(text):
            text = self._guarded_inside.sub(r"\1", text)
        return text.removeprefix(self.mark) if self._at_start.match(text) else text


def _has_sign_after_break(text: str) -> bool:
    for separator, sign_after in _SIGN_AFTER.items():
        if separator in text and sign_after.search(text):
            return True
    return False
