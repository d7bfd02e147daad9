"""The `run_info` cell: a line for people, then the row's record for programs.

Since format 3 it holds no answer's text, and what was found in an answer is sealed with it.
"""

import re
import zlib
from binascii import a2b_base64, b2a_base64
from datetime import UTC
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from csv_evals.errors import UserError
from csv_evals.language import own_wording, tr
from csv_evals.records import Case, CaseResult, Prompt, Record, Review, Run

FORMAT_VERSION = 3
START = re.compile(r'\{"v":(\d+)')
HASH_LENGTH = 6
# Excel takes 32,767 characters in a cell, also of a CSV. These leave room for the other fields.
LONGEST_RESULT, LONGEST_RUN = 20_000, 4_000
MOST_REMOVED = 20  # ids of cases that only the baseline has; every row repeats them
LARGEST_UNPACKED = 2_000_000  # bytes
LOST = "\0"  # in place of a format 1 verdict of which only a hash is known; nobody can type it
NO_CASE = Case("")  # in a packed result, as the row's own cells hold the case
# zlib's preset dictionary, so that short records compress too. Files depend on it: never change it.
DICTIONARY = (
    b'"source":"suite":"started":"prompt":{"recorded":"params":{"judge":"stage":"shard":'
    b'"selection":"gates":["regression_count <= 0","pass_rate >= "seconds":"rules":2,'
    b'"baseline":{"basis":"history","run":{"id":"served":["earlier":{"changed":["doubt":'
    b'"vs_baseline":"REGRESSED","FIXED","NEW","human_result":"human_reason":"a person '
    b'"judge_calls":[{"judged":true,"column":"judge","REVIEW","ERROR","anthropic:claude-'
    b'{"case":{"id":"","fingerprint":""},"attempts":[{"answer":{"pasted":true,"model":"gpt-'
    b'"tokens_in":"tokens_out":"cost":null,"cost":0.0,"latency":0.0,"reused":true,"whole":"'
    b'"},"machine_result":"FAIL","machine_result":"PASS","machine_reason":"the criterion is met'
    b' criteria are met","outcomes":[{"criterion":"","column":"must_not_have","reading":"words in '
    b'any form","result":"FAIL","evidence":"the answer lacks \\"is not in the input"},{"criterion":'
    b'"","column":"must_have","reading":"exact phrase","result":"PASS","evidence":"the answer has '
    b'\\"","quotes":["]}]}],"asked":"","passed_before":true,"model":"pasted","model":"openai:gpt-'
    b'","prompt":"none","baseline":[["","PASS",[],[],[],[],null,[]]],false]]}'
)


class Output(Record, frozen=True):
    """What the `output` cell held when the row was written."""

    answer: str  # a fingerprint of the whole text
    cell: str = ""  # and of the cell, where it could not hold that text
    asked: str = ""  # and of the question; empty if a person pasted the answer
    # Only where the row's own run gave no answer, and an earlier one's stayed in the cell:
    run: str = ""
    model: str = ""
    prompt: str = ""
    is_partial: bool = False  # it was cut off, or was one of several attempts


class RunInfo(Record, frozen=True):
    v: int
    case: str = ""  # its fingerprint
    output: Output | None = None
    inputs: str = ""  # see `Rows.inputs_hash`
    used: tuple[str, ...] = ()  # the person's columns that reached the model or a criterion
    # In these two, the note is a hash.
    review: Review | None = None  # the one that we wrote in this row
    source_review: Review | None = None  # the one in the source's row, which we never change
    # By header, the cells that a spreadsheet may respell. Format 2 had them in the clear.
    sealed_values: dict[str, str] = {}
    values: dict[str, str] = {}
    hashes: str = ""  # of each cell that we wrote, to tell a person's edits from ours
    run: str = ""  # packed, as is `result`; both are empty in a row that no run has reached
    result: str = ""
    rivals: tuple[str, ...] = ()  # the packed result of each of `Run.rivals`
    rival_reviews: tuple[Review | None, ...] = ()  # and its `review`, if any of them has one
    answer_column: str = ""  # the person's own column that was read as `output`, if any

    @property
    def cell_hashes(self) -> set[str]:
        text = self.hashes
        return {text[i : i + HASH_LENGTH] for i in range(0, len(text), HASH_LENGTH)}


_encode = msgspec.json.Encoder().encode
_info = msgspec.json.Decoder(RunInfo).decode
_result = msgspec.json.Decoder(CaseResult).decode
# Setting a compressor up takes longer than using it, so this one is copied for each record.
_packer = zlib.compressobj(level=1, wbits=12, memLevel=4, strategy=zlib.Z_FIXED, zdict=DICTIONARY)


def as_saved(text: str) -> str:
    """Without the differences that a spreadsheet makes on saving: line ends and outer spaces."""
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).strip()


def cell_hash(header: str, text: str) -> str:
    return zlib.crc32((header + as_saved(text)).encode()).to_bytes(4)[1:].hex()


def format_of(cell: str, where: str) -> int:
    """0 if the cell holds no record."""
    version = int(found[1][:9]) if (found := START.search(cell)) else 0
    if version > FORMAT_VERSION:
        raise UserError(tr("was filled in by a newer csv-evals."), tr("Upgrade csv-evals."), where)
    return version


def read_info(cell: str) -> RunInfo | None:
    """Of format 2 or 3. None if the cell has no record, or a damaged one."""
    try:
        return _info(cell[start.start() :]) if (start := START.search(cell)) else None
    except ValueError:
        return None


def info_cell(info: RunInfo, made_by: CaseResult | None = None) -> str:
    """The line names the model and prompt of `made_by`, if it is given, or else the run's."""
    made = (made_by.model, made_by.prompt) if made_by else ("", "")
    return _line(info.run, *made) + _encode(info).decode()


@lru_cache(maxsize=32)
def _line(packed_run: str, model: str, prompt: str) -> str:
    if not (run := unpack_run(packed_run)):
        return ""
    with own_wording(run.lang, {}):
        made = tr("prompt {prompt} · run {id}", prompt=prompt or run.prompt.version, id=run.id)
    return f"{run.started.astimezone(UTC):%Y-%m-%d %H:%M} UTC · {model or run.model} · {made} "


def pack_run(run: Run) -> str:
    kept = _header(run)
    if run.baseline:
        removed, old = run.baseline.removed[:MOST_REMOVED], _header(run.baseline.run)
        kept = replace(kept, baseline=replace(run.baseline, run=old, removed=removed))
    if len(packed := pack(kept)) <= LONGEST_RUN:
        return packed
    # Only long parameters can make it so large.
    digest = {"digest": cell_hash("", _encode(run.params).decode())}
    baseline = kept.baseline and replace(
        kept.baseline, removed=(), run=replace(kept.baseline.run, params=digest)
    )
    return pack(replace(kept, params=digest, baseline=baseline))


@lru_cache(maxsize=256)
def unpack_run(packed: str) -> Run | None:
    try:
        run = msgspec.json.decode(unpack(packed), type=Run)
    except (ValueError, zlib.error):
        return None
    return replace(_header(run), rivals=tuple(map(_header, run.rivals)))


def _header(run: Run) -> Run:
    """Without its results, its prompt's text, or the paths that we open: a cell is only data."""
    prompt = Prompt(recorded=run.prompt.version)
    return replace(run, results=(), prompt=prompt, source="", results_at="", unread=())


def unpack_result(packed: str) -> CaseResult | None:
    """Without its sealed findings: see `packing`. None if it is damaged."""
    first_answer, _, body = packed.rpartition(".")[2].rpartition(":")
    try:
        result = _result(unpack(body))
    except (ValueError, zlib.error):
        return None
    earlier = result.earlier
    if not result.attempts or (earlier and not earlier.attempts):
        return None
    # Only its id and fingerprint are taken: a whole case could name files to open.
    if earlier:
        case = Case(earlier.case.id, fingerprint=earlier.case.fingerprint)
        earlier = replace(earlier, case=case, earlier=None)
    first, *others = result.attempts
    if first_answer and first.answer:
        first = replace(first, answer=replace(first.answer, whole=first_answer))
    return replace(result, case=NO_CASE, attempts=(first, *others), earlier=earlier)


def pack(record: Record) -> str:
    return _pack_json(_encode(record))


@lru_cache(maxsize=64)
def _pack_json(data: bytes) -> str:
    return b2a_base64(compress(data), newline=False).decode()


def unpack(packed: str) -> bytes:
    return decompress(a2b_base64(packed))


def compress(data: bytes) -> bytes:
    if len(data) > LARGEST_UNPACKED:
        return bytes(LONGEST_RESULT)  # too long for any cell, as it could not be read back
    packer = _packer.copy()
    return packer.compress(data) + packer.flush()


def decompress(data: bytes) -> bytes:
    return zlib.decompressobj(wbits=12, zdict=DICTIONARY).decompress(data, LARGEST_UNPACKED)
