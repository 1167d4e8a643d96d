"""The words with which a file says that a person gave no answer, in five languages."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache

from gridrun.data.text import fold

# Written without accents or apostrophes, as `_plain` leaves them.
_DOES_NOT_KNOW = (
    r"(i )?(dont|do not|did not|didnt|does not|doesnt) (know|remember|recall)|dk|cant choose",
    r"no (lo )?(se|sabe|sabria decir|recuerda|recuerdo)|ns",
    r"nao (sei|sabe|soube|lembra|lembro)( responder| dizer| informar)?",
    r"(je )?ne (sais|sait|savent) pas|nsp",
    r"(ich )?weiss (es |ich )?nicht|kann ich nicht sagen",
)
_DID_NOT_ANSWER = (
    r"not (answered|stated|reported|specified|ascertained|available|reached|asked|administered)",
    r"no (answer|response|reply|data)|non ?response|unanswered|skipped|omitted|refus(ed|al)",
    r"(system |other |item )?missing( value| data)?|invalid( response)?|multiple responses?",
    r"(i )?(prefer|would prefer|id prefer|would rather|id rather|rather) not( to)? (say|answer)",
    r"(decline[ds]?|refuse[ds]?) to (answer|state|say)|(valid|legitimate) skip",
    r"no (contesta|responde|respondio|contesto|administrad[oa]|alcanzad[oa])|nc|nr|omitid[oa]",
    r"sin (respuesta|datos?|informacion)|prefier[oe] no (decir(lo)?|responder|contestar)",
    r"nao (respond(eu|e|ido)|informad[oa]|informou|alcancad[oa]|administrad[oa])|recus(a|ou)",
    r"sem (resposta|informacao)|prefir[oe] nao (dizer|responder|informar)|omiss[oa]",
    r"(a )?refuse?( de repondre)?|(sans|pas de|non) reponse|non (renseigne|atteint|administre)e?",
    r"(je )?(ne (souhaite|veux) pas|prefere ne pas) repondre|ne se prononce pas|omise?",
    r"keine (angabe|antwort)|(antwort |angabe )?verweigert|ausgelassen|fehlend",
    r"nicht (beantwortet|erreicht|erhoben|gefragt)|mochte ich nicht (sagen|angeben|beantworten)",
)
_DOES_NOT_APPLY = (
    r"(logically )?not applicable|inapplicable|inap|iap|(does not|doesnt) apply( to me)?",
    r"no (se )?(aplica|aplicable|procede|corresponde)|nao (se aplica|aplicavel)",
    r"non (applicable|concernee?)|sans objet|ne sapplique pas",
    r"nicht (zutreffend|anwendbar)|entfallt|tnz|n_a",
)
# Answers by themselves, which often share a code with one of the above.
_ALSO = r"not sure|unsure|no opinion|cant say|unknown|undecided|na|r|ref|vol|spontaneous"

_UNKNOWN = re.compile("|".join(_DOES_NOT_KNOW))
_NO_ANSWER = re.compile("|".join([*_DOES_NOT_KNOW, *_DID_NOT_ANSWER, *_DOES_NOT_APPLY]))
_BETWEEN_PHRASES = re.compile(r"[/,;:()\[\]]|\b(?:or|o|ou|oder)\b| - ")
_LONGEST_SCALE = 7
# Alone, these are also the codes of countries and states.
_INITIALS = frozenset({"dk", "ns", "nc", "nr"})


@lru_cache(4096)
def means_no_answer(label: str) -> bool:
    """Say whether a label stands for no answer.

    >>> [means_no_answer(text) for text in ("8. Don’t know / Refused", "NS/NC", "Not sure", "NC")]
    [True, True, False, False]
    """
    phrases = _phrases(label)
    others = [phrase for phrase in phrases if not _NO_ANSWER.fullmatch(phrase)]
    if len(others) == len(phrases) or (len(phrases) == 1 and phrases[0] in _INITIALS):
        return False
    return all(re.fullmatch(_ALSO, phrase) for phrase in others)


def codes_for_no_answer(labels: Mapping[str, str]) -> Iterator[str]:
    """Yield the codes whose labels stand for no answer. Amid a scale, "don't know" is a step."""
    answers = [at for at, label in enumerate(labels.values()) if not means_no_answer(label)]
    for at, (code, label) in enumerate(labels.items()):
        is_inside = bool(answers) and answers[0] < at < answers[-1]
        is_midpoint = (
            is_inside
            and len(labels) <= _LONGEST_SCALE
            and any(map(_UNKNOWN.fullmatch, _phrases(label)))
        )
        if at not in answers and not is_midpoint:
            yield code


def _phrases(label: str) -> list[str]:
    phrases = (phrase.strip(" .*-") for phrase in _BETWEEN_PHRASES.split(_plain(label)))
    return [phrase for phrase in phrases if phrase and not phrase.lstrip("-").isdigit()]


def _plain(label: str) -> str:
    letters = unicodedata.normalize("NFD", fold(label))
    text = re.sub("[\u0300-\u036f'’´`]", "", letters)
    return re.sub(r"\bn[/.]a\b", "n_a", re.sub(r"^-?\d+[.:)=]? +", "", text))
