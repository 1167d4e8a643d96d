"""Text as LaTeX shows it with its default fonts, and about how wide it is there."""

import functools
import math
import re
import unicodedata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from gridrun.report.render.entries import one_line

FONT_SIZE = 8
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathrm{o} pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_MATHS = "le ge approx surd Delta infty rightarrow"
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
    **{sign: f"$\\{name}$" for sign, name in zip("≤≥≈√Δ∞→", _MATHS.split(), strict=True)},
    "−": "$-$",
    "\xa0": "~",
}
# What pdfLaTeX's default fonts have, beside ASCII.
_SIGNS = "¿¡ßæÆøØœŒłŁıºª°§±×÷–—‘’“”…€£©·µ²³½´"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
# In ems: a sign from another font, and a character that is printed as its code point.
_SIGN_EMS, _CODE_POINT_EMS = 0.83, 5.2
# LaTeX's font is about this much wider at 8 points than the 10-point one, scaled down.
_WIDENING = 1.07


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
    escaped = "".join(map(_escaped, unicodedata.normalize("NFC", one_line(text))))
    return escaped.replace("--", "-{}-").replace("--", "-{}-").replace("''", "'{}'")


@functools.cache
def _font_ems() -> dict[str, float]:
    """Return the widths of Computer Modern, from the metrics that come with matplotlib."""
    # Found, and not imported, which would take longer than writing the tables.
    (package,) = cast(Any, find_spec("matplotlib")).submodule_search_locations
    metrics = Path(package, "mpl-data/fonts/afm/cmr10.afm").read_text("ascii")
    glyphs = re.findall(r"^C (\d+) ; WX ([\d.]+)", metrics, re.MULTILINE)
    ems = {chr(int(c)): _WIDENING * float(width) / 1000 for c, width in glyphs if int(c) < 127}
    # The font has other signs where ASCII has these.
    ems |= dict.fromkeys("<>", ems["+"])
    return ems | {"_": ems["-"], "…": 4.5 * ems["."], "—": 2 * ems["0"]}


@functools.cache
def _points(character: str) -> int:
    """Return a character's width in tenths of a point, which add up exactly."""
    ems = _font_ems().get(unicodedata.normalize("NFD", character)[0], _SIGN_EMS)
    return math.ceil(10 * FONT_SIZE * (ems if _is_in_the_fonts(character) else _CODE_POINT_EMS))


@functools.lru_cache(4096)
def tenths_wide(text: str) -> int:
    """Estimate the width of text, in tenths of a point."""
    return sum(map(_points, text))
