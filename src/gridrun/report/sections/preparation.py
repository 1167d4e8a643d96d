"""The methods' sentences on how a dataset was prepared: every key that can change a result."""

from collections.abc import Iterator, Mapping
from typing import Any

from gridrun.core.plain import Json
from gridrun.data.summary import DataSummary
from gridrun.store.cache import digest

_SENTENCES = {
    "features": "The features were {}.",
    "exclude": "These columns were excluded: {}.",
    "keep": "Rows were kept by the rule {}.",
    "join": "Further files were joined ({}).",
    "na": "These answers counted as missing: {}.",
    "nominal": "These were taken as nominal: {}.",
    "numeric": "These were taken as numeric: {}.",
    "ordinal": "These were taken as ordinal: {}.",
    "asymmetric": "Shared noes counted for nothing in {}.",
    "multiple": "Several answers were allowed to {}.",
    "reverse": "These items were reversed: {}.",
    "weights": "Features were weighted in the distances ({}).",
    "scales": "The scales were {}.",
    "derive": "These columns were derived: {}.",
    "missing": "Gaps were handled with {}.",
    "describe": "The results were described by {}.",
    "by": "The analysis was run within each group of {}.",
    "smallest_group": "No group of under {} is described.",
}
# These change no result, or have sentences of their own.
_UNSAID = {"path", "url", "sha256", "save_as", "title", "unit", "questions", "answers"}
_UNSAID |= {"design", "plausible", "target", "positive", "id"}
_LONGEST = 200


def preparation_sentences(config: Json, summary: DataSummary) -> Iterator[str]:
    stated = {key: value for key, value in config.items() if key not in _UNSAID and value}
    if (demo := stated.pop("demo", None)) and summary.synthetic:
        yield f"It was generated with {setting_words({**demo, 'keys': None})}."
    yield from (
        text.format(setting_words(stated[key])) for key, text in _SENTENCES.items() if key in stated
    )
    if others := {key: value for key, value in stated.items() if key not in _SENTENCES}:
        yield f"Its other settings were {setting_words(others)}."


def setting_words(value: Any) -> str:
    """Put a setting into words. One that is too long is cut, and told from others by a mark.

    >>> setting_words({"AGE": {"min": 8}, "COUNTRY": ["Peru", "Chile"]})
    'AGE = (min = 8); COUNTRY = Peru, Chile'
    """
    if len(text := _words(value, is_inner=False)) <= _LONGEST:
        return text
    start = text[:_LONGEST].rpartition(" ")[0].rstrip(",;=( ")
    start += ")" * (start.count("(") - start.count(")"))
    return f"{start} and so on (in full in manifest.json, checksum {digest(text)[:6]})"


def _words(value: Any, is_inner: bool) -> str:
    if isinstance(value, Mapping):
        parts = (f"{key} = {_words(own, True)}" for key, own in value.items() if own is not None)
        return f"({'; '.join(parts)})" if is_inner else "; ".join(parts)
    if isinstance(value, list):
        return ", ".join(_words(own, is_inner or len(value) > 1) for own in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "default" if value is None else str(value)
