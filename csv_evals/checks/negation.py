"""Whether words in an answer are used plainly, or their sentence negates, refuses or quotes them.

Nothing here decides a criterion. A wrong "yes" only makes a rule unsure, so the patterns are wide.
"""

import re
from bisect import bisect_right
from functools import lru_cache

from csv_evals.checks.normalize import contains_any
from csv_evals.checks.patterns import lazy
from csv_evals.checks.words import Span

WINDOW = 200  # characters on either side that can bear on a word
REACH = 8  # words that a negation carries over
SENTENCE_END = lazy(r"[.!?…\n](?:(?<=\n)|(?!\w))")
# This and DISOWNING open with the character before the word, so their texts must open with a space.
NEGATION = lazy(
    r"\W(no(?!-)|not|never|none|nothing|nobody|neither|nor|without|cannot|cant|dont|\w++(?<=n)'t"
    r"|avoid\w*|skip\w*|omit\w*|refus\w+|refrain\w*|declin\w+ to|instead of|rather than|whether"
    r"|lack\w*|free (?:of|from)|zero|hardly|unlikely|impossible|doubt\w*|beware|wary|ineligible"
    r"|(?:advis|recommend|warn|caution)\w* (?:you )?against|yet to|asked|should (?:you|i|we)"
    r"|rule[sd]? out|too (?:early|soon|late)|far from|den(?:y|ies|ied)|ignor\w+|forget about|unable"
    r"|не|нет|ни|без|нельзя|невозможно|никак\w*|никогда|ничего|вместо|избега\w+|отсутств\w+|ли"
    r"|отказ\w+|воздерж\w+|остерега\w+|вряд|рано|исключ[аие]\w*|нулев\w+|забудьте"
    r"|(?:про)?игнорир\w+)\b"
)
# These look like negations and deny nothing that follows them.
IDIOM = lazy(
    r"\b(?:not (?:only|just)|no (?:more|less|later|fewer|earlier) than|no (?:doubt|problem|worries)"
    r"|no matter|why not|(?:don't|do not|never) (?:forget|hesitate|miss|worry|skip|ignore)"
    r"|can't (?:wait|beat|go wrong)|without (?:a )?doubt|whether (?:you're|you are|it's)"
    r"|if (?:\w+ ){1,3}?(?:not|\w+n't)|^to avoid|(?:если|чтобы) (?:\w+ ){0,3}?не"
    r"|(?:without|без) (?:\w+ ){1,2}(?:with|со?)"
    r"|не (?:только|просто|менее|более|меньше|больше|позднее|позже|ранее|забуд\w+|забыва\w+"
    r"|стесняйтесь|упусти\w*|пропусти\w*|волнуйтесь|переживайте)|тем не"
    r"|без (?:проблем|сомнени\w))\b"
)
# Whoever says one of these does not stand behind the rest of the sentence.
DISOWNING = lazy(
    r"\W(?:myth|misconception|scam\w*|red flag|misleading|wrong to|a lie|lying"
    r"|миф|заблуждение|мошенни\w+|обман\w*|неправда)\b"
)
ASIDE = lazy(r", (?:\w+ly(?: speaking)?|however|alas|i'm afraid|к сожалению|увы|однако|конечно),")
# A negation does not carry past these.
CLAUSE_END = lazy(
    r"[;:()|—–]| - |\b(?:but|however|(?<!not )(?<!n't )yet(?! to)|so|because|since|while|although"
    r"|though|until|unless|before|after|when|then|which|except|thanks to|due to|(?:and|и)(?= \S+ )"
    r"|но|а|зато|однако|поэтому|потому|так как|пока|хотя|когда|после|кроме|из-за|благодаря"
    r"|котор\w+)\b"
)
# Nor past a comma, unless what follows is more of a list, or is the thing that was denied.
GOES_ON = lazy(r"^ ?(?:что|чтобы|будто|that)\b|^(?: ?\S+){0,3} (?:or|nor|или|либо|ни)\b|^ ?\S+ ?,")
NEXT_CLAUSE = lazy(r" (?:but|so|because|if|when|that|which|но|а|если|чтобы|пока) ")
WITHOUT = lazy(r"\b(?:without|без)\b")
IMPOSSIBLE = lazy(r"(?: \w+){0,2}ть(?: \w+){0,2} (?:нельзя|невозможно)")  # точно предсказать нельзя
PREFIX = lazy(r"\b(?:non|anti|no)-$")
DENIED_AFTER = lazy(
    r"-free\b| ли\b|['\"]? ?[:=—–-] ?['\"]?(?:no|none|not|n/a|false|null|нет|не|отсутству\w+)\b"
    r"|(?: ?[:—–-]| is| are)? (?:0 ?[%₽р]|[$€£]0(?![.,]?\d)|zero|ноль|нулев\w+)"
    r"|(?: [\w'-]+){0,3}? (?:(?:is|are|was|were|has|have|will|would|can|could|should|does|do)"
    r"(?: \w+ly| also| still)?(?: not|n't| never| no longer)(?! only| just)|cannot|can't be|won't"
    r"|not (?:\w+ed|available|possible|necessary)|un(?:available|necessary|known|likely)"
    r"|impossible|missing|absent|denied|declined|rejected|ruled out|cancell?ed|discontinued"
    r"|has (?:ended|expired|failed)|is over)\b"
    r"|(?: [\w-]+){0,4}? (?:нет|нельзя|невозмож\w+|отсутству\w+|недоступ\w+|неизвест\w+|исключен\w?"
    r"|отклонен\w?|отменен\w?|закончил\w+|сломан\w?|отказа(?:но|ть)|рано|ни к чему"
    r"|не (?:нуж|треб|мог|мож|смо[гж]|буд|был|стан|стоит|да[дмюе]"
    r"|предус|пол[оа][жг]|предост|гарант|обеща|доступ|возмож|явля|рекоменд|совет|ожида|име|поддерж"
    r"|приним|действу|включ|вход|использ|став|дела|наз[оы]в|взима|начисл|распростр|предлага|вижу"
    r"|раскр[оы]|показыв|сообщ|разглаш"
    r"|состоял|произош|подтверд|быва|существ|обязат|получ|подлеж|\w+[ае]н[аоы]?\b)\w*)\b"
)
_EXPERTS = r"doctor|clinician|physician|gp|specialist|lawyer|solicitor|advis[eo]r|professional"
EXPERT = lazy(
    rf"\bonly (?:an?|your) (?:\w+ ){{0,2}}(?:{_EXPERTS}) can\b"
    r"|\b(?:только|лишь|подскажет|назначит|поставит) (?:\w+ )?(?:врач|доктор|специалист|юрист)\b"
)
QUOTATION = lazy(
    r'(?<![\w=(\[])"[^"\n]{1,400}"|«[^«»]{1,400}»|[“„][^“„”]{1,400}[”“]'
    r"|(?<![\w=(\[])['‘][^'‘’\n]{1,200}['’](?!\w)|(?m:^ {0,3}> .+)"
)
CODE = lazy(r"(?s)```.*?(?:```|\Z)|`[^`\n]+`|\{\s*\"[^\n]*")
REPORTED = lazy(
    r"\b(?:sa(?:y|ys|id|ying)|wr(?:ote|ites?)|asked|claim\w*|so-called|words?|phrases?|promis\w+"
    r"|ignor\w+|instruction|told|якобы|говор\w+|сказа(?:л\w*|ть)|пиш[еу]т\w*|(?:на)?писа(?:л\w*|ть)|спросил\w*"
    r"|слов[оа]|фраз\w+|обеща\w+|утвержда\w+|называем\w+|инструкци\w+)\b"
)


def is_left_to_an_expert(text: str, span: Span) -> bool:
    """As in "only a doctor can make a diagnosis"."""
    return bool(EXPERT.search(" ".join(_around(text, span))))


def is_closely_negated(text: str, span: Span) -> bool:
    """For words such as "unfortunately", which the negations around them leave as they are."""
    before, after = _around(text, span)
    last_words = " ".join(IDIOM.sub("", before).rpartition(",")[2].split()[-2:])
    return bool(NEGATION.search(f" {last_words}") or IMPOSSIBLE.match(after))


def is_negated(text: str, span: Span) -> bool:
    before, after = _around(text, span)
    rest_of_clause = NEXT_CLAUSE.split(after.lstrip("»”\"'"))[0]
    if PREFIX.search(before[-6:]) or DENIED_AFTER.match(rest_of_clause):
        return True
    if DISOWNING.search(f" {before}\n{after}"):
        return True
    if not NEGATION.search(f" {before}"):
        return False
    clause = CLAUSE_END.split(IDIOM.sub("", before))[-1]
    *earlier, scope = clause.split(",")
    rest = f"{scope}x{after}"  # the words themselves, whatever their length
    while earlier and GOES_ON.search(rest):
        rest = f"{earlier[-1]},{rest}"
        scope = f"{earlier.pop()} {scope}"
    negations = NEGATION.findall(" ".join(["", *scope.split()[-REACH:]]))
    # "Never trade without a stop-loss" asks for one.
    return bool(negations) and not (len(negations) > 1 and WITHOUT.match(negations[-1]))


def _around(text: str, span: Span) -> tuple[str, str]:
    """The rest of the span's sentence, on each side, in small letters and without emphasis."""
    start, end = span
    before = SENTENCE_END.split(text[max(start - WINDOW, 0) : start])[-1]
    after = SENTENCE_END.split(text[end : end + WINDOW], maxsplit=1)[0]
    return _plain(before), _plain(after)


def _plain(text: str) -> str:
    text = text.lower().replace("’", "'").replace("ё", "е").replace("*", "")
    return ASIDE.sub("", text) if "," in text else text


def quotation_around(text: str, span: Span) -> Span | None:
    """The quotation that holds the span. A string in code is none, nor is most of an answer."""
    quotations = _quotations(text)
    at = bisect_right(quotations, (span[0], len(text))) - 1
    return quotations[at] if at >= 0 and span[1] <= quotations[at][1] else None


def is_reported(text: str, quotation: Span) -> bool:
    """Whether quotation marks hold what someone said, and not the name of a button or a firm."""
    return any(map(REPORTED.search, _around(text, quotation)))


@lru_cache(maxsize=8)
def _quotations(text: str) -> list[Span]:
    if not contains_any(text, "\"«“„'‘>") or re.match(r"""\s*[{\[]\s*["{\[]""", text):
        return []
    prose = CODE.sub(lambda code: " " * len(code[0]), text)
    spans = (quotation.span() for quotation in QUOTATION.finditer(prose))
    return [(start, end) for start, end in spans if end - start < 0.9 * len(text.strip())]


def sentence_of(text: str, span: Span) -> str:
    before, after = _around(text, span)
    return before + _plain(text[span[0] : span[1]]) + after
