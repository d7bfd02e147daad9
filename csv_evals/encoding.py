"""Turning a file's bytes into text, and noticing text that was decoded wrongly."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr

# Each further code page costs right readings of English and Russian.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1251", "cp1252")
SAMPLED_WORDS = 500
BYTE_ORDER_MARK = rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff"
# A Russian word or a UTF-8 character, but not a lone £, é or ’.
NON_ASCII_RUN = rb"[\xc0-\xff][\x80-\xff]+"
# Too little for chardet: №, € or a Russian word of one letter, in Windows-1251.
LONE_CYRILLIC = rb"(?<![\w\x80-\xff])(?:[\xb9\x88]|[\xe2\xea\xee\xf1\xff](?![\w\x80-\xff]))"

# What words do not look like, unless they were read in the wrong code page.
_LETTER, _ACCENTED = r"[^\W\d_¹²³ªº¼½¾µ]", "[À-ÖØ-öø-ÿ]"
ODD_SPELLINGS = (
    rf"{_ACCENTED}{{3}}|(?<!\w)(?:{_ACCENTED}{{2}}|[ÿðþý])(?!\w)",  # accents alone
    rf"{_LETTER}[¡-¬¯-³µ¶¸-¿€„‹›«»™]+{_LETTER}|[а-яà-ÿ][¨ª¸¹º¼-¿]|[a-z][¹¿]",  # a symbol inside
    r"[¤¦¯‚ƒ†‡ˆ‰˜Ђ-ЃЅЈ-Џђѓѕј-џ]|^¹",  # characters that are hardly ever typed
    r"[a-zà-öø-ÿ][À-ÖØ-ÞŽ]|[а-я][ЁЄІЇҐЯ]|(?<!\w)[а-я][А-Я]{2}|[А-Я]{2}[а-я][А-Я]",  # odd capitals
    r"[a-z][а-яі]+[a-z]|[a-z]{2}[А-Я](?!\w)",  # two alphabets
    r"(?i:(?<!\w)[ъьы]\w|[аеёиоуыэюяйъь][ъьы]|[бвгджзклмнпрстфхцчшщ]й|[жшчщ][ыя])",  # not Russian
    r"[ýþð]|ì[a-z]|ø[íá]|úè|[aiy]æ(?!\w)|œ[clmnpw]|[a-z]³[aoy]",  # Turkish, Czech and Polish
)
MOST_ODD_WORDS = 0.05  # their share of the non-ASCII words; real text has a few typos

_TAIL_1252 = "[\x80-¿ŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™]"  # UTF-8's later bytes, in each code page
_TAIL_1251 = "[\x98\xa0-»Ё-Џё-џҐґ–—‘’‚“”„†‡•…‰‹›€№™]"
# What stays garbled after a file is saved as Unicode. A lone `â€™` may be meant, as a ban.
MOJIBAKE = "|".join(
    [
        rf"(?:[ÐÑ]{_TAIL_1252}){{2,}}|(?:[РС]{_TAIL_1251}){{3,}}",  # Russian that was UTF-8
        rf"[A-Za-z](?:â€{_TAIL_1252}|вЂ{_TAIL_1251})|[a-z]Ã[\x80-ª¬-º¼-¿]",  # English that was
        r"(?<!\w)[À-ÖØ-öø-ÿ¸]{4,}(?!\w)",  # Russian that was Windows-1251
        r"\ufffd{3,}|(?<!\?)\?{4,}+[ ,]+\?{4,}",  # letters that a save could not keep
    ]
)
# A criterion is often one short word, and a garbled ban would pass, so less evidence will do.
GARBLED_CRITERION = rf"(?<!\w){_ACCENTED}{{2,}}(?!\w)|[¤¦®¯ª¨][а-яà-ÿ¤¦®¯ª]{{2}}|^\W?\?{{4,}}\W?$"
# Each kind of mojibake has one of these, which is far quicker to find.
MOJIBAKE_HINT = r"[À-ÖØ-öø-ÿЂ\ufffd]|[РС][^а-яА-Я .,]|\?\?\?\?"


def read_text(path: Path) -> str:
    """Read a text file in any encoding that an editor on our users' machines saves."""
    try:
        return decode(path.read_bytes(), str(path)).replace("\r\n", "\n")
    except OSError as error:
        fix = tr("Check the name and the folder, and close it in other programs.")
        raise UserError(
            tr("cannot be read ({strerror}).", strerror=error.strerror), fix, str(path)
        ) from None


def detect_encoding(data: bytes) -> str:
    """The name of the likeliest encoding. `data` may be only a file's start."""
    with suppress(UnicodeDecodeError):  # chardet would load its language models even for UTF-8
        data.decode()
        return "utf-8-sig"
    import chardet

    # Alone, chardet takes a Russian word among English rows for accents, and £ for a letter.
    mark = re.match(BYTE_ORDER_MARK, data)
    words = islice(re.finditer(NON_ASCII_RUN, data), SAMPLED_WORDS)
    found = chardet.detect(
        mark[0] if mark else b"".join(b"," + word[0] + b"," for word in words),
        include_encodings=ENCODINGS,
        empty_input_encoding="cp1251" if re.search(LONE_CYRILLIC, data) else "cp1252",
        prefer_superset=True,
    )
    return str(found["encoding"])


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


def decode(data: bytes, where: str, encoding: str | None = None) -> str:
    """The text, or a stop if it does not read as any language."""
    encoding = encoding or detect_encoding(data)
    fix = tr('Save it as UTF-8 (in Excel, "CSV UTF-8"), or as .xlsx.')
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        what = tr("has a character that is not valid {encoding}.", encoding=encoding)
        raise UserError(what, fix, tr("{file}, line {line}", file=where, line=line)) from None
    except LookupError:
        raise UserError(tr("is not a text file."), fix, where) from None
    if re.match(r"[^\n\0]*+\0", text):  # UTF-32, or UTF-16 with no mark
        raise UserError(tr("is not a text file."), fix, where)
    if not is_unicode(encoding) and (word := _misread_word(text)):
        line = text.count("\n", 0, text.index(word)) + 1
        what = tr('is not UTF-8, and "{word}" comes out garbled.', word=shorten(word))
        raise UserError(what, fix, tr("{file}, line {line}", file=where, line=line))
    return text


def _misread_word(text: str) -> str | None:
    """A word that shows a guessed code page to be the wrong one."""
    if found := _find_mojibake(text):
        return found
    every = (word[0] for word in re.finditer(r'[^ \t\r\n,;"]+', text))
    words = list(islice((word for word in every if not word.isascii()), SAMPLED_WORDS))
    pattern = re.compile("|".join(ODD_SPELLINGS))
    odd = [word for word in words if pattern.search(word)]
    return odd[0] if len(odd) > MOST_ODD_WORDS * len(words) else None


def _find_mojibake(text: str) -> str | None:
    if (text.isascii() and "????" not in text) or not re.search(MOJIBAKE_HINT, text):
        return None
    found = re.search(MOJIBAKE, text)
    return found[0] if found else None


def garbled_error(cell: str, is_criterion: bool = False) -> UserError | None:
    """The error for a cell that another program had garbled before the sheet reached us."""
    found = _find_mojibake(cell)
    may_be_garbled = is_criterion and not found and ("????" in cell or not cell.isascii())
    if may_be_garbled and (word := re.search(GARBLED_CRITERION, cell)):
        found = word[0]
    if not found:
        return None
    fix = tr('Type or paste it again, and keep the sheet as "CSV UTF-8" or .xlsx.')
    return UserError(tr('"{found}" is garbled.', found=shorten(found)), fix)
