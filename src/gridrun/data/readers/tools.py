"""What each survey tool adds to the answers in its exports. To add a tool, add it to `TOOLS`.

The patterns are of names as `bare` leaves them, which are the same in a tool's every format.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from gridrun.data.text import fold


@dataclass(frozen=True)
class Tool:
    """A survey tool. A file is its export if `enough` of its column names are among `signs`."""

    name: str
    signs: str
    # Its own records, which in another file could be answers.
    records: str = ""
    enough: int = 2
    # By column, the values of the rows that are no respondents.
    previews: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By column, the values of those who broke off. With none, they are those who have a gap there.
    break_offs: Mapping[str, Sequence[str]] = field(default_factory=dict)


_SUBMITTED = (
    "submitdate|datesubmitted|fechadeenvio|datadeenvio|datadesubmissao|datedesoumission"
    "|datumabgeschickt"
)
_LAST_PAGE = "lastpage|ultimapagina|dernierepage|letzteseite"
_LANGUAGE = "startlanguage|lenguajeinicial|idiomainicial|languededepart|startsprache"
_TIMESTAMP = "timestamp|marcatemporal|carimbodedatahora|horodateur|zeitstempel"

QUALTRICS = Tool(
    "Qualtrics",
    signs="responseid|responseset|recordeddate|durationinseconds|distributionchannel|userlanguage"
    "|locationlatitude|external(data)?reference",
    records=r"status|startdate|enddate|finished|progress|name|recipient\w+|locationaccuracy|sc0"
    r"|q(recaptcha|relevantid|ballotbox|duplicate|straightlining|unanswered|datapolicy)\w*"
    r"|q(totalduration|url|language)|\w+\d(browser|version|operatingsystem|resolution|do\d*)"
    r"|\w*metainfo\w+|doqq\d\w*|dobrfl\d+|fl\d+do\w*|\w*displayorder\w*",
    previews={
        "status": ("1", "2", "8", "9", "12", "17", "Survey Preview", "Survey Test", "Spam"),
        "distributionchannel": ("preview", "test"),
    },
    break_offs={"finished": ("0", "False", "Falso", "Faux", "Falsch")},
)
TOOLS = (
    QUALTRICS,
    Tool(
        "SurveyMonkey",
        signs="respondentid|collectorid",
        records=r"startdate|enddate|datecreated|datemodified|custom(data)?\d+",
    ),
    Tool(
        "LimeSurvey",
        signs=f"{_SUBMITTED}|{_LAST_PAGE}|{_LANGUAGE}",
        records=r"seed|semilla|semente|tetedeserie|zufallsgeneratorstartwert|token|accesscode"
        r"|ipaddr|refurl|referrerurl|totaltime|(group|question)time\w*|\w*\dtime|gesamtzeit"
        r"|(gruppen|fragen)zeit\w*|tiempo(total|degrupo|depregunta)\w*",
        break_offs={_SUBMITTED: ()},
    ),
    Tool(
        "KoboToolbox or ODK",
        signs="_(uuid|submissiontime|validationstatus|submittedby)|(meta)?instanceid|submissiondate"
        "|formdefversion|submitterid",
        records="start|end|today|_(status|notes|tags|version|index)|username|simserial|subscriberid"
        "|phonenumber|audit(url)?|meta(instancename|rootuuid|deprecatedid)|submittername|key"
        "|attachments(present|expected)|review(state|status)|edits|formversion",
    ),
    Tool(
        "Microsoft Forms",
        signs="starttime|completiontime|lastmodifiedtime|horadeinicio|horadefinalizacion",
        records="totalpoints|quizfeedback",
    ),
    Tool("ERCE", signs="idstud|idschool|strata", records="wt|ws|wsen", enough=3),
    Tool("PISA", signs="wvarstrr|subnatio", records="unit|cyc|natcen|adminmode|verdat", enough=1),
    Tool("Google Forms", signs=_TIMESTAMP, enough=1),
    Tool(
        "the European Social Survey", signs="essround|proddate", records=r"edition|name|inw\w+|prob"
    ),
)
# Records whichever tool wrote them.
_RECORDS = re.compile(
    r"durationinseconds|ipaddress|deviceid|useragent|location(latitude|longitude)|interviewtime"
    r"|\w+(firstclick|lastclick|pagesubmit|clickcount)|(intro|test|survey)elapse|screen[wh]"
    r"|grouptime\d+|redcap\w+|timetaken(tocomplete\w*)?|\w*gps\w*(itude|precision|accuracy)"
)
_GEOPOINT = re.compile(r"_.+_(latitude|longitude|altitude|precision)")


@functools.cache
def bare(name: str) -> str:
    """Return a name's letters and digits, and the underscore that marks KoboToolbox's own.

    >>> bare("Duration (in seconds)"), bare("Duration__in_seconds_"), bare("Última página")
    ('durationinseconds', 'durationinseconds', 'ultimapagina')
    """
    return re.sub(r"\W|(?<!^)_", "", unicodedata.normalize("NFD", fold(name)))


def tool_of(names: Sequence[str]) -> Tool | None:
    plain = set(map(bare, names))
    found = (tool for tool in TOOLS if len(matching(tool.signs, list(plain))) >= tool.enough)
    return next(found, None)


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    fits = re.compile(pattern).fullmatch
    return [name for name in names if fits(bare(name))]


def record_test(names: Sequence[str]) -> Callable[[str], bool]:
    """Return a test of whether a name or a question's text, in a file, is its tool's record."""
    tool = tool_of(names)
    own = re.compile(f"{tool.signs}|{tool.records}" if tool else "")
    # REDCap closes each form with a column that says whether it is complete.
    is_redcap = bool(matching(r"recordid|redcap\w+", names[:3]))

    def is_record(name: str) -> bool:
        plain = bare(name)
        if is_redcap and (name.endswith("_complete") or name.startswith("Complete?")):
            return True
        found = _RECORDS.fullmatch(plain) or own.fullmatch(plain) or _GEOPOINT.fullmatch(name)
        return bool(plain and found)

    return is_record
