"""Markdown as a tree whose leaves are ranges of the text, so that evidence can still be marked.

No HTML is made here: `components/text.js` draws the tree with a fixed set of elements.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# An element is its tag and then its children. A child is an element, or a start and an end.
Tree = list[Any]

# Parsing is slow, so a text with none of these is left alone.
SYNTAX = re.compile(r"[*`|]|\]\(|~~|\b_|^[ \t]*(?:[#>+-]|\d+[.)] )", re.MULTILINE)
JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*")')
# To CommonMark, the stars of `2*3*4` and `COUNT(*)` are emphasis.
STAR_AS_A_SIGN = re.compile(r"[\w)]\*[\w(]|\(\*\)")
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
MOST_LEVELS = 40  # emphasis can nest without end, which JSON cannot


class _Hidden(Exception):
    """Rendering would drop or change some of the text."""


# The page of `open` draws every answer again after a run. A cache that they overflow never hits.
@lru_cache(maxsize=2**15)
def parse_markdown(text: str) -> Tree | None:
    """None if the text is to be shown as written: it has no formatting, or words would be lost."""
    if JSON.match(text) or not SYNTAX.search(text):
        return None
    builder = _Builder(text)
    try:
        builder.add(_parser().parse(text))
        builder.skip_to(len(text))
    except _Hidden:
        return None
    return builder.root if builder.tags - {"p", "br"} else None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero")
    parser.enable(["heading", "list", "blockquote", "fence", "table", "hr", "newline", "escape"])
    parser.enable(["emphasis", "strikethrough", "backticks", "link", "image"])
    # Both would change text that has to be found again in the source.
    parser.disable("text_join")
    parser.normalizeLink = str  # type: ignore[method-assign, assignment]
    return parser


class _Builder:
    """The parser gives no offsets, so each piece of text is looked for after the one before."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.root: Tree = ["div"]
        self.open: list[Tree] = [self.root]
        self.tags: set[str] = set()
        self.stars_are_signs = bool(STAR_AS_A_SIGN.search(text))

    def add(self, tokens: Iterable["Token"]) -> None:
        address = ""
        for token in tokens:
            if token.hidden:  # the paragraph in a tight list's item
                continue
            if token.type == "inline":
                self.add(token.children or ())
            elif token.type in ("text", "text_special"):
                self.take(token.content)
            elif token.tag == "em" and token.markup == "*" and self.stars_are_signs:
                self.take("*")
            elif token.type == "code_inline":
                self.leaf("code", [token.content])
            elif token.type == "fence":
                self.leaf("language", [token.info.strip()])
                self.leaf("pre", token.content.splitlines(keepends=True))
            elif token.type == "image":
                self.leaf("image", [token.content])
                self.leaf("address", [str(token.attrs["src"])])
            elif token.type == "link_close":
                self.open.pop()
                self.leaf("address", [address])
            elif token.nesting < 0:
                self.open.pop()
            else:
                self.start(token.tag)
                if token.type == "link_open":
                    address = str(token.attrs["href"])
                elif token.type == "list_item_open" and token.info:
                    self.leaf("number", [token.info + token.markup])
                elif not token.nesting:
                    self.open.pop()

    def start(self, tag: str) -> None:
        if len(self.open) > MOST_LEVELS:
            raise _Hidden
        element = [tag]
        self.open[-1].append(element)
        self.open.append(element)
        self.tags.add(tag)

    def leaf(self, tag: str, pieces: Sequence[str]) -> None:
        self.start(tag)
        for piece in pieces:
            self.take(piece)
        self.open.pop()

    def take(self, piece: str) -> None:
        if piece:
            self.skip_to(self.text.find(piece, self.position))
            self.open[-1].append((self.position, self.position + len(piece)))
            self.position += len(piece)

    def skip_to(self, position: int) -> None:
        """Only Markdown's own punctuation may be left out."""
        if position < 0 or LETTER_OR_DIGIT.search(self.text, self.position, position):
            raise _Hidden
        self.position = position
