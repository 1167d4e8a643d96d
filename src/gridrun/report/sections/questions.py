"""Puts the questions' own words beside the columns that a table names."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from gridrun.core.plain import grouped
from gridrun.core.questions import without_stems
from gridrun.report.table import Heading, ReportTable
from gridrun.report.words import column_label, series


class Wording:
    """Labels for some columns, in which a stem that several questions share is left to a note."""

    def __init__(self, questions: Mapping[str, str]) -> None:
        self.questions = questions
        self._short, self._stems = without_stems(questions)
        # A table may name a column by itself, or with its whole question.
        self.names = {column_label(name, text): name for name, text in questions.items()}
        self.names |= {name: name for name in questions}

    def label(self, name: str) -> str:
        return column_label(name, self._short.get(name, ""))

    def stems(self, names: Iterable[str]) -> Iterator[str]:
        """Yield a sentence for each stem of some columns."""
        own = (name for name in dict.fromkeys(names) if name in self._stems)
        for same in grouped(own, self._stems.__getitem__):
            same.sort(key=list(self.questions).index)
            which = f"{same[0]} to {same[-1]}" if len(same) > 3 else series(same)
            yield f"Asked as “{self._stems[same[0]]}”: {which}."

    def caption(self, names: Iterable[str]) -> str:
        return "".join(f" {text}" for text in self.stems(names))

    def applied(self, table: ReportTable) -> ReportTable:
        """Return a table in words. Its CSV form keeps its labels, and gains the questions."""
        places = [at for at, heading in enumerate(table.headings) if heading.names_columns]
        if not places or not self.questions:
            return table
        rows, named = [list(row) for row in table.rows], []
        for row, at in ((row, at) for row in rows for at in places):
            text = str(row[at])
            # A remark in brackets may follow the label.
            whole = text if text in self.names else text.rpartition(" (")[0]
            if name := self.names.get(whole):
                row[at] = self.label(name) + text.removeprefix(whole)
                named.append(name)
        plain, asked = table, [self.questions.get(str(row[places[0]])) for row in table.rows]
        if any(asked):
            further = [[*row, text] for row, text in zip(table.rows, asked, strict=True)]
            plain = replace(table, headings=[*table.headings, Heading("Question")], rows=further)
        return replace(table, rows=rows, notes=[*table.notes, *self.stems(named)], plain=plain)
