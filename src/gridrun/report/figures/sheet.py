"""A matplotlib figure laid out in points from its top left corner.

Margins follow from the measured text, since matplotlib's layout engines draw everything twice.
"""

import functools
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, ScaledTranslation

from gridrun.core.plain import Json
from gridrun.report.figures.chart import INK, RULE, SOFT, Chart
from gridrun.report.render.entries import one_line
from gridrun.report.render.layout import wrap

Position = tuple[float, float]
# Left, top, width and height.
Box = tuple[float, float, float, float]

SIZE, SMALL, LINE = 8.0, 7.0, 10.0
# The room that a panel's tick labels and axis label take on its left.
LEFT = 44.0

# Text is measured in the first font, which comes with matplotlib. The others are narrower.
_FONTS = ["DejaVu Sans", "Arial", "Helvetica"]
_DPI = {"png": 300}
_TICKS = {"color": SOFT, "labelsize": SMALL, "major.size": 2.5, "major.width": 0.6, "major.pad": 2}
_STYLE: dict[Any, Any] = {
    "font.sans-serif": _FONTS,
    "font.size": SIZE,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": SOFT,
    "axes.facecolor": "none",
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 6),
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in _TICKS.items()},
}


def draw_charts(charts: Sequence[Chart], formats: Sequence[str]) -> list[dict[str, bytes]]:
    return [draw_chart(chart, formats) for chart in charts]


def draw_chart(chart: Chart, formats: Sequence[str]) -> dict[str, bytes]:
    """Return a chart's file in each format. The same chart always gives the same bytes."""
    with _house_style(chart.stem):
        sheet = Sheet(chart.width)
        chart.draw(sheet, chart.data)
        if chart.footnote:
            sheet.text(chart.width - 2, sheet.height + 7, chart.footnote, "right", SMALL, SOFT)
        figure = sheet.finished()
        title, caption = one_line(chart.title), one_line(chart.caption)
        about: dict[str, Json] = {
            "svg": {"Title": title, "Description": caption, "Date": None, "Creator": None},
            "pdf": {"Title": title, "Subject": caption, "CreationDate": None},
            "png": {"Title": title, "Description": caption, "Software": None},
        }
        files = {suffix: io.BytesIO() for suffix in formats}
        for suffix, file in files.items():
            figure.savefig(
                file, format=suffix, metadata=about[suffix], dpi=_DPI.get(suffix, "figure")
            )
    return {suffix: file.getvalue() for suffix, file in files.items()}


@contextmanager
def _house_style(salt: str) -> Iterator[None]:
    """Set aside the user's matplotlibrc. The salt keeps ids apart on a page of many figures."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    with mpl.rc_context(defaults | _STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        # An SVG file's viewer finds a font for any script.
        warnings.filterwarnings("ignore", message="Glyph .* missing|.* does not support")
        yield


@functools.cache
def _advance(character: str, bold: bool) -> float:
    """Return a character's width in ems. Scripts that the font lacks are taken as square."""
    if ord(character) >= 0x2E80:
        return 1.25 if ord(character) > 0xFFFF else 1.0
    font = FontProperties(family=_FONTS[0], weight="bold" if bold else "normal", size=1)
    between, alone = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"|{character}|", "||")
    )
    return float(between - alone)


class Sheet:
    """A figure of a given width, which grows downwards to hold what is put on it."""

    def __init__(self, width: float) -> None:
        self.width, self.height = width, 0.0
        self._figure = Figure()
        self._panels: list[tuple[Axes, Box]] = []
        top_left = ScaledTranslation(0, 1, self._figure.transFigure)  # type: ignore[arg-type]
        self._points = Affine2D().scale(1 / 72, -1 / 72) + self._figure.dpi_scale_trans + top_left

    def finished(self) -> Figure:
        width, height = self.width, self.height + 3
        self._figure.set_size_inches(width / 72, height / 72)
        for axes, (x, y, across, down) in self._panels:
            axes.set_position((x / width, 1 - (y + down) / height, across / width, down / height))
        return self._figure

    def reach(self, y: float) -> None:
        """Make the figure at least so tall."""
        self.height = max(self.height, y)

    @staticmethod
    def width_of(text: str, size: float = SIZE, bold: bool = False) -> float:
        return size * sum(_advance(character, bold) for character in text)

    def wrap(
        self, text: str, width: float, most: int = 1, size: float = SIZE, bold: bool = False
    ) -> list[str]:
        """Break text into lines. If they are too many, cut its middle: questions differ last."""
        measure = functools.partial(self.width_of, size=size, bold=bold)
        lines = wrap(text, width, measure)
        if len(lines) <= most:
            return lines
        start = wrap(text, width / 2, measure)[0] if most == 1 else ""
        backwards = wrap(one_line(text).strip()[::-1], width - measure(f"{start} … "), measure)
        return [*lines[: most - 1], f"{start} … {backwards[0][::-1]}".lstrip()]

    def text(
        self,
        x: float,
        y: float,
        lines: str | Sequence[str],
        align: str = "left",
        size: float = SIZE,
        colour: str = INK,
        **style: Any,
    ) -> None:
        """Write lines of text, centred on `y`."""
        lines = [lines] if isinstance(lines, str) else lines
        style |= {"size": size, "color": colour, "ha": align, "rotation_mode": "anchor"}
        for number, line in enumerate(lines):
            # An artist a line: only then does SVG align it in whichever font the viewer has.
            baseline = (number - (len(lines) - 1) / 2) * LINE + 0.35 * size
            at = (x + baseline, y) if style.get("rotation") else (x, y + baseline)
            self._add(Text(*at, one_line(line), **style))
        self.reach(y + len(lines) * LINE / 2)

    def lines(
        self, paths: Sequence[Sequence[Position]], colour: str = RULE, width: float = 0.5
    ) -> None:
        self._add(LineCollection(paths, colors=colour, linewidths=width, zorder=-1))

    def boxes(self, boxes: Sequence[Box], fills: Any, edge: str = "none") -> None:
        """Draw rectangles, with one fill or one each."""
        corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
        self._add(PolyCollection(corners, facecolors=fills, edgecolors=edge, linewidths=0.6))
        self.reach(max((y + h for _, y, _, h in boxes), default=0))

    def legend(self, entries: Sequence[tuple[str, Json]], left: float = 2) -> None:
        """Add a key below what is there. Each entry is a label and the style of its line."""
        x, y = left, self.height + 8
        for label, style in entries:
            lines = self.wrap(label, self.width - left - 22, 2)
            width = 18 + max(map(self.width_of, lines))
            if x > left and (x + width > self.width or len(lines) > 1):
                x, y = left, self.height + 7
            y += (len(lines) - 1) * LINE / 2
            self._add(Line2D([x, x + 7, x + 14], [y] * 3, markevery=[1], **style))
            self.text(x + 18, y, lines)
            x += width + 12 if len(lines) == 1 else self.width

    def panel(self, box: Box, x_label: str = "", y_label: str = "", title: str = "") -> Axes:
        """Add axes. The labels go outside the box."""
        x, y, width, height = box
        axes = self._figure.add_axes((0, 0, 1, 1))
        self._panels.append((axes, box))
        for axis, length in ((axes.xaxis, width / 28), (axes.yaxis, height / 18)):
            axis.set_major_locator(MaxNLocator(min(8, max(3, int(length))), steps=[1, 2, 5, 10]))
            # Left to place its own label, an axis lays its ticks out twice.
            axis.set_label_coords(0, 0)
        if x_label:
            lines = self.wrap(x_label, width + 16, 2)
            self.text(x + width / 2, y + height + 16 + len(lines) * LINE / 2, lines, "center")
        if y_label:
            lines = self.wrap(y_label, height + 16)
            self.text(x - LEFT + 6, y + height / 2, lines, "center", rotation=90)
        if title:
            self.text(x + width / 2, y - 8, self.wrap(title, width + 24), "center")
        self.reach(y + height + 14)
        return axes

    def _add(self, artist: Any) -> None:
        artist.set_transform(self._points)
        self._figure.add_artist(artist)
