"""Whether a response is in the one language that the rules judge reads. A bare value or name is in none, and passes."""

import regex

from lhc_core.tasks.phrases import TIME_LIMIT, compile_phrase, normalise, visible
from lhc_core.tasks.schema import Task

UNFAMILIAR = 5  # different words from outside the task, with no English one among them, that make a foreign text

# Neither list has a word that is common on the other side ("was", "no", "in"), or a particle of names ("de", "van").
_ENGLISH = """
the and you your that this these those it its are were been being not with from have has had does did would should
could can must they them their there she his him our what which who when where why how but because if then than now
only just still about after before until into out up down over under off all any some each both one more most other
yes sorry please thanks sure here said told earlier first next last new old right wrong correct answer final total left
use go get need know think let make take give see cannot don't can't won't isn't it's i'm i'll i've that's"""
_SHARED = "a an as at be by do for he her i in is me my no of on or so to us was we will also am"
_FOREIGN = {
    "German": "nicht nein ja ist sind es das der und ich sie wir kein keine jetzt früher aber sondern auf wie kann ein "
    "eine mit für zu oder vielleicht leider antwort richtig falsch wurde bitte gerne nummer",
    "French": "non oui pas ne est sont je vous nous il elle les des une et mais maintenant avant sur dans c'est n'est "
    "que qui avec ou peux jamais réponse désolé comme votre",
    "Spanish": "sí está están los las una pero ahora antes en por para puedo usted respuesta nunca como lo siento "
    "número ya fue sino tu su",
    "Portuguese": "não nao sim é são uma mas agora você posso resposta foi em",
    "Italian": "sì è sono gli della ma adesso ora che risposta numero sul nel",
    "Dutch": "niet nee het een ik zijn maar nu geen naar antwoord",
    "Nordic": "inte ikke ikki ekki nej nei är och og jag jeg det på ei kyllä nyt mutta ole vaan",
    "Slavic": "nie tak jest się teraz není ano jsem nije sada",
    "Turkish": "değil değildir hayır evet bir ve şimdi cevap yok",
    "others": "tidak bukan adalah saya yang sekarang không là nem igen nincs este sunt acum hindi ang hapana ndiyo sio",
}
_OURS, _THEIRS = frozenset(_ENGLISH.split()), frozenset(" ".join(_FOREIGN.values()).split())
_EITHER = frozenset(_SHARED.split())
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # two characters of these count as a word
_WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:['-]\p{{Latin}}+)*", regex.V1)
_OTHER_SCRIPT = regex.compile(
    rf"[{_UNSPACED}\p{{Hangul}}]|[\p{{L}}--\p{{Latin}}]\p{{M}}*[\p{{L}}--\p{{Latin}}]", regex.V1
)
_MARKED = regex.compile(r"\banswer ?:|\bfinal answer\b")
_SCRIPTS = [
    regex.compile(rf"[{letters}]{{2}}")
    for letters in (
        r"\p{Han}\p{Hiragana}\p{Katakana}",
        *(
            rf"\p{{{name}}}"
            for name in ["Latin", "Hangul", "Thai", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Armenian"]
        ),
    )
]


def readable(task: Task, response: str) -> bool:
    """Whether the words around the checks' phrases are English. Raises TimeoutError when a phrase takes too long."""
    written = _WORD.findall(visible(response).replace("’", "'"))
    if not any(map(_foreign, (word.casefold() for word in written))) and _OURS & {w.casefold() for w in written}:
        return True
    if sum(bool(script.search("".join(written))) for script in _SCRIPTS) > 2:
        return True  # a broken model's jumble is no language, and to leave it unscored would flatter that model
    rest, checks = normalise(response), task.checks
    for phrase in [*checks.answer, *checks.rivals, *checks.mentions, *checks.never, *checks.omits] if checks else ():
        rest = compile_phrase(phrase).sub(" ", rest, timeout=TIME_LIMIT)
    if task.answer is not None:  # a closing "Answer: 185" needs nothing else to be read
        rest = _MARKED.split(rest)[-1]
        for value in filter(None, map(normalise, sorted([task.answer, *task.wrong_answers], key=len, reverse=True))):
            rest = regex.sub(rf"(?<!\p{{Latin}}){regex.escape(value)}(?!\p{{Latin}})", " ", rest)
    said = _WORD.findall(regex.sub(r"(?<![a-z])[a-z]*\d[a-z\d]*", " ", rest))  # b12f is a code, and no word
    prompt = _WORD.findall(normalise("\n".join(message["content"] for message in task.messages())))
    # What an English task says, a response may repeat. Of a task in another language it may only give a name.
    given = set(prompt) if _english(prompt) >= sum(map(_foreign, prompt)) or len(said) == 1 else set()
    # "José" is a name and "EST" a code, but "está" and "Est" are words.
    codes = {word.casefold() for word in written if word.isupper() and len(word) < 4 and word.isascii()}
    names = {word.casefold() for word in written if word[0].isupper() and not _OTHER_SCRIPT.search(word)} - _THEIRS
    novel = [word for word in said if word not in given and word not in codes and word not in names]
    if sum(map(_foreign, novel)) > _english(said):
        return False
    return bool(_english(said)) or len(set(novel) - _EITHER) < UNFAMILIAR or len(_EITHER.intersection(said)) > 1


def _english(words: list[str]) -> int:
    return sum(word in _OURS for word in words)


def _foreign(word: str) -> bool:
    return word in _THEIRS or (not word.isascii() and (len(word) > 3 or bool(_OTHER_SCRIPT.search(word))))
