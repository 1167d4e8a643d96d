"""A document as one page that needs nothing else."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from gettext import NullTranslations
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gridrun.core.plain import Json
from gridrun.core.words import counted
from gridrun.report.document import Document, Part
from gridrun.report.render.entries import Shown, number_columns, shown_rows, spans, thinned
from gridrun.report.table import Entry, ReportTable

# Text longer than this may wrap.
_SHORT = 26


def to_html(document: Document, pictures: Mapping[str, str]) -> str:
    """Return report.html. `pictures` has each chart's SVG, by its stem."""
    parts = (block for block in document.blocks() if isinstance(block, Part))
    linked = {part.title for part in parts if part.kind == "cell"}
    return from_template(
        Path(__file__).with_name("page.html.j2"),
        document=document,
        pictures={stem: _inline(svg) for stem, svg in pictures.items()},
        linked=linked,
        laid_out=partial(_laid_out, linked=linked),
        counted=counted,
    )


def from_template(file: Path, catalogue: NullTranslations | None = None, **values: object) -> str:
    """Fill a template, which escapes all text, and translates its own from a catalogue."""
    environment = Environment(
        loader=FileSystemLoader(file.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    environment.install_gettext_translations(catalogue or NullTranslations(), newstyle=True)  # type: ignore[attr-defined]
    return environment.get_template(file.name).render(**values)


def _laid_out(table: ReportTable, linked: Collection[str]) -> Json:
    """Give each heading and entry its classes. A repeated stub is hidden until a sort moves it."""
    rows = shown_rows(table)
    kinds = ["n" if is_number else "" for is_number in number_columns(rows, len(table.headings))]
    for at, column in enumerate(zip(*rows, strict=True)):
        if not kinds[at] and any(len(one.text) > _SHORT for one in column):
            kinds[at] = "long"
    entries = [
        [
            (one.text, _classes(kind, one, thin), _link(entry, linked))
            for kind, one, thin, entry in zip(kinds, *forms, strict=False)
        ]
        for forms in zip(rows, thinned(rows, table.stubs), table.rows, strict=True)
    ]
    labels = [(heading.label, kind) for heading, kind in zip(table.headings, kinds, strict=True)]
    return {"spans": spans(table.headings), "labels": labels, "rows": entries}


def _link(entry: object, linked: Collection[str]) -> str:
    cell = entry.cell if isinstance(entry, Entry) else entry
    return cell if isinstance(cell, str) and cell in linked else ""


def _classes(kind: str, entry: Shown, thin: Shown) -> str:
    holds = {kind: kind, "best": entry.best, "same": entry.text != thin.text}
    return " ".join(name for name in holds if holds[name])


def _inline(svg: str) -> str:
    """Drop the prologue, the metadata, and the ids that every figure of a page would repeat."""
    svg = re.sub(r"<(metadata|title|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.S)
    svg = re.sub(r' xmlns(:xlink)?="[^"]*"(?=[^<>]*>)', "", svg, count=2)
    return re.sub(r">\s*\n\s*<", "><", re.sub(r'<g id="[^"]*"', "<g", svg))
