"""Text as LaTeX shows it with its default fonts, and about how wide it is there."""

import functools
import unicodedata

from gridrun.report.render.entries import one_line

FONT_SIZE = 8
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathrm{o} pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_COMMANDS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{chr(ord("α") + place): f"$\\{name}$" for place, name in enumerate(_GREEK.split())},
    # The default encoding lacks these, and LaTeX has T1 with no package.
    **{sign: rf"{{\fontencoding{{T1}}\selectfont {sign}}}" for sign in "«»„ðÐþÞđĐąĄęĘįĮųŲŋŊ"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    # These would be read as the arguments of a line break, or form ligatures.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "−": "$-$",
    "√": r"$\surd$",
    "Δ": r"$\Delta$",
    "∞": r"$\infty$",
    "→": r"$\rightarrow$",
    "\xa0": "~",
}
# What pdfLaTeX's default fonts have, beside ASCII.
_SIGNS = "¿¡ßæÆøØœŒłŁıºª°§±×÷–—‘’“”…€£©·µ²³½´"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
# In ems of Computer Modern at this size, rounded up. Other capitals take 0.8, and the rest 0.54.
_EMS = {
    character: ems
    for characters, ems in {
        "il.,:;!|'‘’[]": 0.3,
        "fjI -_": 0.38,
        "rst()": 0.43,
        "cez": 0.48,
        "bdhknpquvxyJS": 0.59,
        "w&@#=+<>±×≤≥−": 0.83,
        "m%": 0.89,
        "MW—": 1.1,
        "…": 1.45,
    }.items()
    for character in characters
}
_CODE_POINT_EMS = 5.2


def _is_in_the_fonts(character: str) -> bool:
    base, *marks = list(unicodedata.normalize("NFD", character))
    is_latin = ord(character) < 0x180 and base.isascii() and set(marks) <= set(_ACCENTS)
    return is_latin or character in _SIGNS or character in _COMMANDS


@functools.cache
def _escaped(character: str) -> str:
    if _is_in_the_fonts(character):
        return _COMMANDS.get(character, character)
    # XeLaTeX and LuaLaTeX take any script. pdfLaTeX would stop, so it gets the code point.
    return rf"\ifdefined\Umathcode{{}}{character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


@functools.lru_cache(4096)
def escape_latex(text: str) -> str:
    """Return text that LaTeX shows as it was typed."""
    escaped = "".join(map(_escaped, unicodedata.normalize("NFC", one_line(text))))
    return escaped.replace("--", "-{}-").replace("--", "-{}-").replace("''", "'{}'")


@functools.cache
def _points(character: str) -> int:
    """Return a character's width in tenths of a point, which add up exactly."""
    base = unicodedata.normalize("NFD", character)[0]
    ems = _EMS.get(base, 0.8 if base.isupper() else 0.54)
    return round(10 * FONT_SIZE * (ems if _is_in_the_fonts(character) else _CODE_POINT_EMS))


@functools.lru_cache(4096)
def tenths_wide(text: str) -> int:
    """Estimate the width of text, in tenths of a point."""
    return sum(map(_points, text))
