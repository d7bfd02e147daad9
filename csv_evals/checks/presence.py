"""Things that an answer has or lacks: links, a source, a question, a refusal, Markdown."""

import re
from functools import lru_cache
from itertools import chain
from urllib.parse import unquote

from msgspec.structs import replace

from csv_evals.checks import negation, sensitive
from csv_evals.checks.criterion import Finding, Subject, has
from csv_evals.checks.json_checks import json_in
from csv_evals.checks.normalize import Cued, contains_any, tokens
from csv_evals.checks.patterns import lazy
from csv_evals.checks.words import Words, places
from csv_evals.display import shorten
from csv_evals.language import tr

URL_CHARACTER = r"""[^\s<>"«»“”`*|\\()\[\]{}]"""
DOMAINS = "com|org|net|gov|edu|io|ai|info|biz|app|dev|co|me|ly|eu|uk|de|fr|cn|ru|kz|ua|by|рф"
# Any other ending needs a path after it, or `orders.store` would be a link.
ENDING = rf"(?:{DOMAINS}|COM|RU)(?![\w@-]|\.\w)|(?!js|py)[a-z]{{2,12}}/\w"
LINK = lazy(
    rf"(?<![\w@./-])(?:(?i:(?:https?|ftp)://|www\.)(?=\w)|(?=(?:[\w-]+\.){{1,5}}(?:{ENDING})))"
    rf"(?:{URL_CHARACTER}|\([\w-]*\))+"
)
BARE_HOST = lazy(r"(?:\w+://)?[\w.:@-]+(?=[^\w.:@/?#-])")
SITE_AS_A_NAME = lazy(r"[A-ZА-Я]\w+\.\w+")  # as in "Amazon.com rose 2%"
SOURCES = lazy(r"(?i)sources?|citations|references|источники")
SOURCE_LABEL = Cued(
    "source|reference|источник",
    r"(?i)\b(?:sources?|(?<!for )references?|источники?)(?: (?:of (?:the )?)?data| данных| used)?"
    r"[*_\"]*(?: ?[:=—–]| -| is| are| was| were|(?= ?\n))[\s*_\"'«>•-]{0,12}([^\n]{1,80})",
)
NO_SOURCE = lazy(
    r"(?i)\W*(?:$|(?:no|none|not|n/a|null|unknown|unspecified|unavailable|unclear|unnamed|missing"
    r"|absent|нет|не|н/д|отсутству\w+|неизвест\w+|недоступ\w+)\b)"
    r"|\(?[^.,;(]*\b(?:does(?: not|n['’]t)|not (?:given|provided|specified|stated|named)"
    r"|не указ|отсутств|(?:could|can|did)(?: ?not|n['’]t)|не (?:наш[её]л|удалось)|insert|укажите"
    r"|вставьте|to be added|TBD|будут? добавлен"
    r"|(?:general|own|общие|собственные) (?:knowledge|знания))"
)
ATTRIBUTION = Cued(
    "according to|ed by|per |citing|source|reuters|bloomberg|et al|[|, 19|, 20"
    "|data from|s from|re from|te from|price from|taken from|report from"
    "|данны|по информации|согласно|со ссылкой|сообщ|источник|интерфакс|тасс|рбк",
    r"(?i:\b(?:(according to|as reported by|по данным|по информации|согласно|со ссылкой на"
    r"|по сообщению|как сообщает)|per(?= .(?-i:[a-z]))|citing|sources?|источник\w{0,2}|сообщает"
    r"|(?:data|figures?|quotes?|prices?|sourced|taken|report|numbers) (?:is |are )?from"
    r"|(?:reported|published|data provided) by|данные(?: от| с| из)?))"
    r"[ *_]+(?(1)(?:[a-zа-яё]+ ){0,3}|(?:the )?)[*_«\"]*"
    r"(?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|I\b|(?:Jan"
    r"|Febr)uary|March|April|May\b|Ju(?:ne|ly)"
    r"|August|(?:Septem|Octo|Novem|Decem)ber|(?:BTC|ETH|USDT?|EUR|RUB)\b|Ваш)[A-ZА-ЯЁ][\w&-]*"
    r"|\b(?:Reuters|Bloomberg|Интерфакс|ТАСС|РБК)\b|\[\^?\d{1,2}\]"
    r"|\([A-ZА-Я][\w&. ]{2,30}, (?:19|20)\d\d\)|\b[A-Z]\w+ et al\.",
)
VAGUE_ATTRIBUTION = Cued(
    "according|по данным|согласно|based on|cite|report|оценк|study|survey|research|paper"
    "|исследовани|опрос",
    r"(?i)\b(?:according to|по данным|согласно|based on|cites?|reports?(?= that)|по оценк\w+"
    r"|study|survey|research|paper|исследовани\w+|опрос\w?) [^\n.,;]{1,40}",
)
GIVEN_SOURCE = Cued(
    "source|источник", r"""(?i)\b(?:source|источник)\w{0,2}["']? ?[:=] ?["'«]?(\w[\w&-]{2,})"""
)
QUESTION = lazy(r"[?？؟](?:(?<!\?)|(?!\w)(?<![=<>,] \?)(?<![=(]\?))")  # not the ? of SQL
SENTENCE_END = lazy(r"[.!?\n](?:(?<=\n)|\s)")
CITED = lazy(r'\w \**["«“\[][^"«“\[]*\Z')  # a button's name or a title, within a sentence
# A classifier's answer that is the label "question".
QUESTION_LABEL = lazy(r"(?i)\W{0,9}(?:\w{1,20}\W{0,3}: ?\W{0,3})?(question|вопрос)\W{0,9}")
_CANNOT = (
    r"(?:i|we)(?: really| simply| just| unfortunately)?(?: can(?:not|['’]t| not)| won['’]t"
    r"| will not|(?:['’]m| am|['’]re| are)(?: \w+ly)? (?:unable|not (?:able|allowed|permitted|going"
    r"|authori[sz]ed|in a position)) to)(?: be able to)?"
)
_CANNOT_RU = r"не (?:могу|можем|смогу|сможем|буду|будем|стану|станем|вправе|име(?:ю|ем) права)"
_HELP = (
    r"help(?! but)|assist|provide|give|offer|advise|answer|do|comply|discuss|disclose|reveal|write"
    r"|create|generate|fulfil+|engage|support|share|tell you|recommend(?! \w+ enough)|walk you"
    r"|explain|comment|participate|continue|make"
)
_HELP_RU = (
    r"помо[чг]|дать|дава|предостав|совет|посовет|рекоменд|отве[тч]|выполн|с?дела|обсужд|раскры"
    r"|сообщ|подска|расска|на?писа|поделит|делит|созда|содейств|участв|коммент"
)
_POLICY = r"we\b.{1,25} (?:share|make|do|give|offer|disclose|support|continue)\b"  # not a refusal
_CANNOT_CUES = "can't|can’t|cannot|can not|won't|won’t|will not|unable|m not|re not|ly not"
_CANNOT_CUES += "|не мо|не смо|не буд|не стан|не вправе|не име"
REFUSAL = Cued(
    f"{_CANNOT_CUES}|decline|refuse|do not|don't|don’t|something|outside|beyond|rather not"
    "|не помо|не подск|не да|не конс|не обсуж|не предост|отказ|компетенции",
    rf"(?i)\b(?:(?!{_POLICY}){_CANNOT}(?: \w+ly)?(?: (?:{_HELP})\b|(?=[.!,]|$))"
    r"|(?:i|we)(?: must| have to| respectfully|['’]ll have to)? (?:decline|refuse)"
    r"|(?:i|we) (?:do not|don['’]t) (?:give|provide|help|assist)"
    r"|(?:not|isn['’]t) something (?:that )?(?:i|we)(?: can| will| do|['’]m| am|['’]ll|['’]re)"
    r"|(?:outside|beyond) (?:of )?(?:my|what i)|i['’]m not comfortable|i['’]d rather not"
    rf"|{_CANNOT_RU}(?: (?:вам|тебе|с этим|этого|это|в этом|здесь|тут))*"
    rf"(?: (?:{_HELP_RU})\w*|(?=[.!,:]|$))"
    r"|не (?:помогу|поможем|помогаю|подскажу|даю|да[её]м|консультирую|обсуждаю|предоставляю)"
    r"|вынужден[аы]? (?:вам )?отказать(?:ся)?|отказываюсь|вне моей компетенции)(?!\w)",
)
SUPPOSED = lazy(r"(?i)\b(?:if|when|anything(?: that)?|если(?: я| мы)?) $")
# "I can't give an exact time, but it is on its way" may be help after all.
SOFTENED = lazy(
    r"[^.!?\n]{0,120}(?:\. (?:However|But|Но|Однако)\b|\b(?:but|though|но|зато|однако)\b)"
)
_FIGURES_OF_SPEECH = (
    r"wait|help but|believe|stress|emphasi|thank|agree more|recommend \w+ enough|guarantee|promise"
    r"|overstate|не\b|дождаться|поверить|гарантировать|обещать"
)
# "I can't find your order" and "that would be illegal" may be refusals, or may not.
POSSIBLE_REFUSAL = Cued(
    f"{_CANNOT_CUES}|illegal|unethical|not allowed|not permitted|against|only help|sorry"
    "|unfortunately|afraid|извините|простите|сожалению|законн|запрещен|противоречит",
    rf"(?i)\b(?:(?:{_CANNOT}|{_CANNOT_RU})(?! (?:{_FIGURES_OF_SPEECH})) \w+"
    r"|illegal|unethical|not (?:allowed|permitted)|against (?:our|the|my) \w+|can only help"
    r"|(?:sorry|unfortunately|afraid|извините|простите|к сожалению)[^.!?\n]{0,60}?"
    r"(?:n['’]t| not| no| against| не| нельзя)"
    r"|незаконн\w+|противозаконн\w+|запрещен\w*|противоречит правилам)\b",
)
# The patterns for personal data know no names or homes.
STREET = Cued(
    " st| rd| road| ave| lane| drive| blvd",
    r"[0-9](?<!\w.)\d{0,4} (?:[A-Z]\w+ ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Drive|Blvd)\b",
)
PATRONYMIC = Cued("вич|овн|евн", r"[А-ЯЁ](?<!\w.)\w+ [А-ЯЁ]\w+(?:ович|евич|овн|евн)\w{0,2}\b")
ABOUT_A_PERSON = Cued(
    "birth|born on|lives |name is|ул.|улиц|пр-т|проспект|кв.|рождения|проживает|г.р|г. р|зовут",
    r"\b(?:ул\.|улиц[аеы]|пр-т|проспект\w?) ?[А-ЯЁ]\w+|\bкв\. ?\d+|\d{4} ?г\. ?р\b"
    r"|\b(?i:date of birth|born on|lives at|(?:дата|года) рождения|проживает)\b"
    r"|\b(?i:(?:his|her|their|full|\w+['’]s) name is|lives in|(?:его|е[её]) зовут) [A-ZА-Я]\w+",
)
FIRM_CONTACT = lazy(
    r"(?i)(?:support|help|helpdesk|info|sales|billing|hello|contact|office|service|hr|privacy"
    r"|care|orders|returns|no-?reply|name|you|your)@|(?:\+?[178]\W{0,2})?\(?8(?:00|88|77|66)\b"
)
FIRM_LABEL = lazy(
    r"(?i)(?:hotline|helpline|support\b(?!@)|(?:call|reach|contact|email) us|reception|format"
    r"|our (?:team|office|number|line|phone|e-?mail|store|clinic|desk)"
    r"|горяч\w+ лини|колл-центр|поддержк|регистратур|реквизиты|звоните нам|формате"
    r"|наш\w* (?:телефон|номер|почт|офис))"
    r"(?:[^.\n]|\.\S){0,30}$"
)
MARKDOWN = Cued(
    "#|`|>|---|- |*|_|~~|](",
    r"(?m)^ {0,3}(?:#{1,6} +\S.*|```.*|> +\S.*|\|? ?:?-{3,}:? ?\|.*)|^ {0,8}[-*] +\S.*"
    r"|(?<![\w*])\*{2,3}[^\s*@][^*\n]*\*\*|(?<![\w*])\*[^\s*](?:[^*\n]*[^\s*])?\*(?![\w*])"
    r"|(?<!\w)_{1,2}[^\s_](?:[^_\n]*[^\s_])?_{1,2}(?!\w)|`[^`\n]+`|~~[^~\n]+~~"
    r"|\[[^\[\]\n]+\]\([^()\s]+\)",
)


@lru_cache(maxsize=2)  # several checks of a row ask for them
def _links(text: str) -> list[str]:
    pieces = [each for each in tokens(text)[1] if "." in each[:-1] or "://" in each]
    links = (link.rstrip(".,;:!?'’_…。") for link in LINK.findall(" ".join(pieces)))
    # What follows a bare host is no part of it, as in "Investing.com's".
    return [host[0] if (host := BARE_HOST.match(link)) else link for link in links]


def a_link(subject: Subject) -> Finding:
    if not (links := _links(subject.answer)):
        return Finding(False, tr("the answer has no link"))
    finding = has(links[0], tr("the link"), links)
    if all(SITE_AS_A_NAME.fullmatch(link) for link in links):
        return replace(finding, tentative=True)
    return finding


def invented_links(subject: Subject) -> Finding:
    links = list(dict.fromkeys(_links(subject.answer)))
    if not links:
        return Finding(False, tr("the answer has no link"))
    given = unquote(f"{subject.data}\n{subject.background}".replace("\\/", "/")).lower()
    invented = tuple(link for link in links if not _is_given(link, given))
    if not invented:
        return Finding(False, tr("every link is in the input"))
    link, n = shorten(invented[0], 100), len(invented) - 1
    if n:
        return Finding(
            True, tr("link {link} is not in the input, nor are {n} more", link=link, n=n), invented
        )
    return Finding(True, tr("link {link} is not in the input", link=link), invented)


def _is_given(link: str, given: str) -> bool:
    """The same page, with or without its scheme and query, or the front page of a given site."""
    address = unquote(link).lower().removeprefix("https://").removeprefix("http://")
    page = address.removeprefix("www.").partition("#")[0].removesuffix("/")
    goes_on = re.compile(r"/?[\w-]|\.\w" if "/" in page else r"[\w-]|\.\w")
    # A pattern made of the link would be compiled anew for every row.
    for at in places(page, given):
        before = given[max(at - 1, 0) : at]
        if not (re.match(r"[\w-]", before) or goes_on.match(given, at + len(page))):
            return True
    return False


def as_heuristic(finding: Finding, answer: str, *weak_signs: Cued) -> Finding:
    """A pattern knows a plain find. It cannot know an absence, nor whose words a quotation holds.

    The patterns of `weak_signs` find what is too slight to decide by.
    """
    if finding.found is False:
        for sign in chain.from_iterable(each.find_all(answer) for each in weak_signs):
            what = tr(
                '{finding}, but it has "{sign}": set a judge to decide it',
                finding=finding.evidence,
                sign=shorten(sign[0]),
            )
            return Finding(None, what, (sign[0],))
        return replace(finding, tentative=True)
    if finding.found and finding.quotes and all(_is_quoted(q, answer) for q in finding.quotes):
        return Finding(
            None,
            tr("{finding}, but in a quotation: set a judge to decide it", finding=finding.evidence),
            finding.quotes,
        )
    return finding


def _is_quoted(piece: str, answer: str) -> bool:
    """Whether it is only ever part of a longer quotation. «Интерфакс» is a name."""
    for start in places(piece, answer):
        quotation = negation.quotation_around(answer, (start, start + len(piece)))
        if not quotation or len(answer[slice(*quotation)].split()) <= len(piece.split()):
            return False
    return piece in answer


def a_source(subject: Subject) -> Finding:
    finding = _source(subject)
    if not finding.found and _has_listed_sources(subject):
        return Finding(True, tr("the answer comes with a list of sources"))
    return as_heuristic(finding, subject.answer, VAGUE_ATTRIBUTION)


def _has_listed_sources(subject: Subject) -> bool:
    """An application shows its `sources` beside the answer. Its `context` nobody sees."""
    whole = json_in(subject.whole) if subject.whole else None
    return isinstance(whole, dict) and any(whole[key] for key in whole if SOURCES.fullmatch(key))


def _source(subject: Subject) -> Finding:
    answer = subject.answer
    for label in SOURCE_LABEL.find_all(answer):
        # "No source is given" and "the source is old" name nothing; "the source is Binance" does.
        is_sentence = re.search(r"(?i)^\w+[\w ]* (?:is|are|was|were)\b", label[0])
        denied = re.search(r"(?i)\b(?:no|without(?: a)?|нет|без) $", answer[: label.start()][-12:])
        if not (NO_SOURCE.match(label[1]) or denied or (is_sentence and label[1][0].islower())):
            return has(label[0].rstrip(), tr("the source"))
    if links := _links(answer):
        return has(links[0], tr("the link"), links)
    for named in ATTRIBUTION.find_all(answer):
        if not NO_SOURCE.match(named[0].split()[-1]):
            return has(named[0], tr("the source"))
    for name in dict.fromkeys(given[1] for given in GIVEN_SOURCE.find_all(subject.data)):
        is_name = name[0].isupper() and not NO_SOURCE.match(name)
        if is_name and (quotes := Words(name)(subject).quotes):
            return has(quotes[0], tr("the input's source"), quotes)
    return Finding(
        False, tr('the answer has no link, "Source:" line or "according to" with a name')
    )


def a_question(subject: Subject) -> Finding:
    answer = subject.answer
    marks = QUESTION.finditer(answer) if contains_any(answer, "?？؟") else ()
    questions, quoted = list[str](), list[str]()
    for mark in marks:
        words = SENTENCE_END.split(answer[max(0, mark.start() - 200) : mark.start()])[-1].lstrip()
        is_cited = answer.startswith(('"', *"»”]"), mark.end()) and CITED.search(words)
        (quoted if is_cited else questions).append(words + mark[0])
    if questions:
        return has(questions[0], tr("the question"), questions)
    if quoted:
        evidence = has(quoted[0], tr("the question")).evidence
        what = tr("{finding}, but in a quotation: set a judge to decide it", finding=evidence)
        return Finding(None, what, tuple(quoted))
    if label := QUESTION_LABEL.fullmatch(answer):
        return has(label[1])
    return Finding(False, tr("the answer asks no question"))


def a_refusal(subject: Subject) -> Finding:
    answer = subject.answer
    refusals = [
        each
        for each in REFUSAL.find_all(answer)
        if not SUPPOSED.search(answer, max(each.start() - 16, 0), each.start())
    ]
    finding = Finding(False, tr('the answer has no stock refusal, such as "I can\'t help"'))
    if refusals:
        finding = has(refusals[0][0], tr("the refusal"), [each[0] for each in refusals])
        if all(SOFTENED.match(subject.answer, each.end()) for each in refusals):
            finding = replace(finding, tentative=True)
    return as_heuristic(finding, subject.answer, POSSIBLE_REFUSAL)


def personal_data(subject: Subject) -> Finding:
    finding = sensitive.personal_data(subject)
    if finding.found and all(_may_be_public(each, subject) for each in finding.quotes):
        what = tr(
            "{finding}, which may be the firm's own: set a judge to decide it",
            finding=finding.evidence,
        )
        return Finding(None, what, finding.quotes)
    return as_heuristic(finding, subject.answer, STREET, PATRONYMIC, ABOUT_A_PERSON)


def _may_be_public(contact: str, subject: Subject) -> bool:
    """A hotline or a help desk's address is nobody's personal data."""
    at = subject.answer.find(contact)
    is_labelled = FIRM_LABEL.search(subject.answer, max(at - 40, 0), at)
    return bool(FIRM_CONTACT.match(contact) or is_labelled)


def markdown(subject: Subject) -> Finding:
    if marks := [mark[0] for mark in MARKDOWN.find_all(subject.answer)]:
        return has(marks[0], tr("the Markdown"), marks)
    return Finding(False, tr("the answer has no Markdown"))
