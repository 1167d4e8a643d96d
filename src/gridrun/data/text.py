"""When two spellings are one answer, or one column name."""

import re
import unicodedata
from functools import lru_cache

PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")

# YAML turns each of these into a boolean, so a config cannot tell them apart.
YAML_BOOLEANS = (("yes", "true", "on"), ("no", "false", "off"))


def tidy(text: str) -> str:
    """Return text as it is shown: no stray spaces or control characters, accents composed."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def number_text(number: float) -> str:
    """Write a number in one way only.

    >>> number_text(3.0), number_text(0.25)
    ('3', '0.25')
    """
    return str(int(number)) if float(number).is_integer() else repr(float(number))


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Return what all spellings of a column name share."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


@lru_cache(maxsize=4096)
def answer_key(text: str) -> str:
    """Return what all spellings of an answer share.

    >>> answer_key(" AGREE. "), answer_key("01"), answer_key("1.0")
    ('agree', '1', '1')
    """
    key = fold(text)
    if key.isascii() and key.isdigit():
        # Long ids have more digits than a float holds.
        return key.lstrip("0") or "0"
    if PLAIN_NUMBER.fullmatch(key):
        return number_text(float(key))
    return key.rstrip(".") or key
