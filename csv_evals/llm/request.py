"""What a model is asked."""

from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.llm.providers import Model
from csv_evals.records import Message, Record, fingerprint

BYTES_PER_TOKEN = 4  # of UTF-8, so that Russian counts double
PAGE_TOKENS = 2000  # roughly, for a picture or a page of a PDF


class Tool(Record, frozen=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}  # a JSON Schema
    strict: bool | None = None


class Request(Record, frozen=True):
    """Its fields make the cache key, so a new one needs a default."""

    model: Model
    messages: tuple[Message, ...]
    params: dict[str, Any] = {}
    schema: dict[str, Any] | None = None  # asks for JSON of this shape
    repeat: int = 0  # without it, five repeats would replay one stored answer
    tools: tuple[Tool, ...] = ()

    @property
    def key(self) -> str:
        """A file counts by its content, wherever it lies."""
        request = replace(self, messages=tuple(map(_without_paths, self.messages)))
        return fingerprint(request, length=32)

    @property
    def system(self) -> str:
        return "\n\n".join(each.content for each in self.messages if each.role == "system")

    @property
    def size(self) -> int:
        """Bytes of text."""
        return sum(len(message.content.encode()) for message in self.messages)

    @property
    def pages(self) -> int:
        """Pictures, and pages of PDFs."""
        return sum(file.pages for message in self.messages for file in message.files)

    @property
    def tokens(self) -> int:
        """A rough count of all the input."""
        size = self.size + sum(len(msgspec.json.encode(x)) for x in (self.schema, self.tools) if x)
        return size // BYTES_PER_TOKEN + len(self.messages) + self.pages * PAGE_TOKENS


def closed_object(properties: dict[str, Any]) -> dict[str, Any]:
    """A JSON Schema that every provider enforces: all required, nothing extra."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _without_paths(message: Message) -> Message:
    if not message.files:
        return message
    return replace(message, files=tuple(replace(file, path="") for file in message.files))
