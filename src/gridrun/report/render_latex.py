"""Tables as LaTeX that needs no package but booktabs."""

import functools
import unicodedata
from collections.abc import Sequence

from gridrun.report.render import Shown, number_columns, one_line, shown_rows, side_by_side, spans
from gridrun.report.table import ReportTable

# What a page of the article class holds in \footnotesize, in characters and in lines.
PAGE_WIDTH, PAGE_LINES = 88, 44
# Longer text wraps.
WIDEST_COLUMN = 30
GAP = 2

_GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "iota",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
]
_COMMANDS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{chr(ord("α") + place): f"$\\{name}$" for place, name in enumerate(_GREEK)},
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
    "χ": r"$\chi$",
    "σ": r"$\sigma$",
    "π": r"$\pi$",
    "Δ": r"$\Delta$",
    "∞": r"$\infty$",
    "→": r"$\rightarrow$",
    "«": r"$\ll$",
    "»": r"$\gg$",
    "\xa0": "~",
}
# What pdfLaTeX's default fonts have, beside ASCII.
_SIGNS = "¿¡ßæÆøØœŒłŁıºª°§±×÷–—‘’“”…€£©·µ²³½"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


@functools.cache
def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    base, *marks = unicodedata.normalize("NFD", character)
    is_latin = ord(character) < 0x180 and base.isascii() and set(marks) <= set(_ACCENTS)
    if is_latin or character in _SIGNS:
        return character
    # XeLaTeX and LuaLaTeX take any script. pdfLaTeX would stop, so it gets the code point.
    return rf"\ifdefined\Umathcode{{}}{character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def escape_latex(text: str) -> str:
    """Return text that LaTeX shows as it was typed."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", one_line(text))))
    return escaped.replace("--", "-{}-").replace("--", "-{}-").replace("''", "'{}'")


def to_latex(table: ReportTable) -> str:
    """Return a table as floats that each fit a page."""
    parts = side_by_side(table, [width + GAP for width in _widths(table)], PAGE_WIDTH)
    tabulars = [tabular for part in parts for tabular in _tabulars(part)]
    title = escape_latex(table.title.removeprefix("Table 1. "))
    title += f" ({escape_latex(table.cell)})" if table.cell else ""
    notes = escape_latex(" ".join(table.notes))
    floats = []
    for number, tabular in enumerate(tabulars):
        lines = [
            r"\begin{table}[htbp]",
            rf"\caption{{{title}{', continued' if number else ''}}}",
            r"\medskip\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            *tabular,
            *([rf"\par\smallskip\raggedright {notes}\par"] if notes else []),
            r"\end{table}",
            # LaTeX holds only so many floats that wait for a page.
            *([r"\clearpage"] if number % 10 == 9 else []),
        ]
        floats.append("\n".join(lines) + "\n")
    return "\n".join(floats)


def _widths(table: ReportTable) -> list[int]:
    rows = shown_rows(table)
    return [
        min(WIDEST_COLUMN, max([len(heading.label), *(len(row[column].text) for row in rows)]))
        for column, heading in enumerate(table.headings)
    ]


def _tabulars(table: ReportTable) -> list[list[str]]:
    rows, widths = shown_rows(table), _widths(table)
    kinds = "".join(
        f"p{{{WIDEST_COLUMN * 0.45:g}em}}" if width == WIDEST_COLUMN else "lr"[is_number]
        for width, is_number in zip(widths, number_columns(rows, len(widths)), strict=True)
    )
    pages: list[list[str]] = [[]]
    used = 0
    for row, whole in zip(rows, shown_rows(table, repeat_stubs=True), strict=True):
        height = 1 + max(len(one.text) for one in row) // (WIDEST_COLUMN - 3)
        if pages[-1] and used + height > PAGE_LINES:
            pages.append([])
            used = 0
        starts_block = table.stubs > 1 and pages[-1] and row[table.stubs - 2].text
        pages[-1].append(
            (r"\addlinespace " if starts_block else "") + _line(row if used else whole)
        )
        used += height + bool(starts_block)
    head = [rf"\begin{{tabular}}{{{kinds}}}", r"\toprule", *_heading_lines(table), r"\midrule"]
    return [[*head, *page, r"\bottomrule", r"\end{tabular}"] for page in pages]


def _heading_lines(table: ReportTable) -> list[str]:
    lines = []
    for level in spans(table.headings):
        labels, rules, start = [], [], 1
        for label, span in level:
            labels.append(rf"\multicolumn{{{span}}}{{c}}{{{escape_latex(label)}}}")
            rules += [rf"\cmidrule(lr){{{start}-{start + span - 1}}}"] if label else []
            start += span
        lines += [" & ".join(labels) + r" \\", " ".join(rules)]
    return [*filter(None, lines), _line([Shown(heading.label) for heading in table.headings])]


def _line(row: Sequence[Shown]) -> str:
    texts = (escape_latex(one.text) for one in row)
    entries = [
        rf"\textbf{{{text}}}" if one.best else text for one, text in zip(row, texts, strict=True)
    ]
    # A rule before the line would read an opening bracket as its own argument.
    return ("{}" if entries[0].startswith("(") else "") + " & ".join(entries) + r" \\"
