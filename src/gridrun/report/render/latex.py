"""Tables as LaTeX that needs no package but booktabs. Widths are in tenths of a point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gridrun.report.render.entries import Shown, number_columns, spans, thinned
from gridrun.report.render.latex_text import FONT_SIZE, escape_latex, tenths_wide
from gridrun.report.render.layout import Medium, TablePart, fit, wrap
from gridrun.report.table import ReportTable

# What the article class's page holds: its width less a margin for error, and its lines.
PAGE_WIDTH, PAGE_LINES = 3420, 55
_GAP, _BOLD, _NOTE_LINES = 70, 1.16, 16
# A caption is in larger type, so less of it fills a line.
_CAPTION = PAGE_WIDTH * 4 // 5
_SETUP = rf"\centering\fontsize{{{FONT_SIZE}}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{3.5pt}}"
_MAKE_ROOM = r"""% LaTeX stops if too many floats wait for a page, so this places them first.
{\makeatletter\count@=0 \def\@elt#1{\advance\count@ 1 }\@deferlist
\ifnum\count@>12 \aftergroup\clearpage\fi}"""


@dataclass(frozen=True)
class _Piece:
    source: list[str]
    # In lines.
    height: float


def _entry_width(one: Shown, marked: bool) -> int:
    minus = 40 if one.is_number and one.text.startswith("-") else 0
    return round((tenths_wide(one.text) + minus) * (_BOLD if one.best else 1))


_PAGE = Medium(PAGE_WIDTH, _GAP, tenths_wide, _entry_width)


def to_latex(table: ReportTable) -> str:
    """Return a table as floats that each fit a page. Those after the first keep its number."""
    title = table.title.removeprefix("Table 1. ")
    room = PAGE_LINES - 1.4 * len(wrap(f"Table 00: {title}, continued", _CAPTION, tenths_wide))
    notes = list(
        _notes(" ".join([*table.notes, *([f"Cell: {table.cell}."] if table.cell else [])]))
    )
    # The notes stay with the last rows.
    for_rows = room - (notes[0].height if len(notes) == 1 else 0)
    pages: list[list[_Piece]] = [[]]
    for piece in [*(p for part in fit(table, _PAGE) for p in _tabulars(part, for_rows)), *notes]:
        if pages[-1] and sum(other.height + 1 for other in pages[-1]) + piece.height > room + 1:
            pages.append([])
        pages[-1].append(piece)
    caption = _breakable(title, PAGE_WIDTH // 2)
    label = ":".join(filter(None, ("tab", table.name, table.cell)))
    return "\n".join(_float(caption, page, "" if at else label) for at, page in enumerate(pages))


def _notes(text: str) -> Iterator[_Piece]:
    lines = wrap(text, PAGE_WIDTH, tenths_wide) if text else []
    for start in range(0, len(lines), _NOTE_LINES):
        own = lines[start : start + _NOTE_LINES]
        words = _breakable(text if len(lines) <= _NOTE_LINES else " ".join(own), PAGE_WIDTH)
        yield _Piece([rf"\parbox{{\linewidth}}{{\raggedright {words}}}"], len(own))


def _float(caption: str, pieces: Sequence[_Piece], label: str) -> str:
    """Only a table's first float has a label."""
    lines = [_MAKE_ROOM, r"\begin{table}[!htbp]"]
    if not label:
        lines.append(r"\addtocounter{table}{-1}")
        caption += ", continued"
    lines += [rf"\sloppy\caption{{{caption}}}", *([rf"\label{{{label}}}"] if label else []), _SETUP]
    lines += [line for piece in pieces for line in (r"\par\medskip", *piece.source)]
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def _tabulars(part: TablePart, room: float) -> Iterator[_Piece]:
    """Yield a table's rows, as many at a time as fit a page."""
    table, widths, rows = part.table, part.widths, thinned(part.rows, part.table.stubs)
    kinds = ["r" if is_number else "l" for is_number in number_columns(rows, len(widths))]
    headings, head_height = _headings(table, widths, kinds)
    begin = rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}"
    head = [begin, r"\toprule", *headings, r"\midrule"]
    foot = [r"\bottomrule", r"\end{tabular}"]
    # Space parts the blocks of rows under one stub, if there are such blocks.
    has_blocks = table.stubs > 1 and not all(row[0].text for row in rows)
    lines: list[str] = []
    used = head_height
    for row, whole in zip(rows, part.rows, strict=True):
        starts_block = has_blocks and bool(row[table.stubs - 2].text) and bool(lines)
        if lines and used + _height(row, widths) + 0.5 * starts_block > room:
            yield _Piece([*head, *lines, *foot], used)
            lines, used, starts_block = [], head_height, False
        shown = row if lines else whole
        used += _height(shown, widths) + 0.5 * starts_block
        line = _line(list(map(_entry, shown, widths)))
        lines.append(rf"\addlinespace {line}" if starts_block else line)
    yield _Piece([*head, *lines, *foot], used)


def _height(row: Sequence[Shown], widths: Sequence[int]) -> int:
    pairs = zip(row, widths, strict=True)
    return max(1 if one.is_number else len(wrap(one.text, w, tenths_wide)) for one, w in pairs)


def _headings(
    table: ReportTable, widths: Sequence[int], kinds: Sequence[str]
) -> tuple[list[str], float]:
    """Return the lines above the rows, and their height with the rules'."""
    lines, height = [], 2.0
    for level in spans(table.headings):
        entries, rules, start, tallest = [], [], 0, 1
        for label, span in level:
            end = start + span
            words = wrap(label, _PAGE.total(widths[start:end]), tenths_wide)
            # The table's outer edges have no padding, and the rules are not trimmed there.
            left, left_trim = ("@{}", "") if start == 0 else ("", "l")
            right, right_trim = ("@{}", "") if end == len(widths) else ("", "r")
            entries.append(rf"\multicolumn{{{span}}}{{{left}c{right}}}{{{_stacked(words, 'c')}}}")
            if label:
                rules.append(rf"\cmidrule({left_trim}{right_trim}){{{start + 1}-{end}}}")
            start, tallest = end, max(tallest, len(words))
        lines += [_line(entries), " ".join(rules)]
        height += tallest + 0.5
    labels = [wrap(h.label, w, tenths_wide) for h, w in zip(table.headings, widths, strict=True)]
    lines.append(_line(list(map(_stacked, labels, kinds))))
    return list(filter(None, lines)), height + max(map(len, labels))


def _stacked(lines: Sequence[str], kind: str) -> str:
    text = r"\\".join(map(escape_latex, lines))
    stack = rf"\begin{{tabular}}[b]{{@{{}}{kind}@{{}}}}{text}\end{{tabular}}"
    return text if len(lines) == 1 else stack


def _entry(one: Shown, width: int) -> str:
    if one.is_number and one.text.startswith("-"):
        text = f"$-${escape_latex(one.text[1:])}"
    elif one.is_number or tenths_wide(one.text) <= width:
        text = escape_latex(one.text)
    else:
        box = rf"\parbox[t]{{{width / 10:g}pt}}"
        text = rf"{box}{{\raggedright {_breakable(one.text, width)}\strut}}"
    return rf"\textbf{{{text}}}" if one.best else text


def _breakable(text: str, width: int) -> str:
    """Escape text, and let LaTeX break the words that are too long for a line."""
    words = (wrap(word, width, tenths_wide) for word in text.split(" "))
    return " ".join(r"\allowbreak{}".join(map(escape_latex, pieces)) for pieces in words)


def _line(entries: Sequence[str]) -> str:
    # A rule before the line would read an opening bracket as its own argument.
    return ("{}" if entries[0].startswith("(") else "") + " & ".join(entries) + r" \\"
