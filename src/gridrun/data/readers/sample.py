"""One sample's files, read into untyped columns: kept, joined and derived."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from gridrun.core.arrays import Flags
from gridrun.core.words import listed
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.readers.demo import demo_source
from gridrun.data.readers.gather import GapMarks, RawRows, gather
from gridrun.data.readers.source import Source, open_source
from gridrun.data.readers.stack import gather_stacked, stacked
from gridrun.data.readers.tools import matching, tool_of
from gridrun.data.spec import DatasetSpec, SampleSpec
from gridrun.data.spec.names import Header
from gridrun.data.spec.setting import Names
from gridrun.data.summary import Log
from gridrun.data.text import fold
from gridrun.data.transform.join import match_rows
from gridrun.data.transform.keep import Sieve


class SampleFiles:
    """A sample's own file and those that are joined to it, open but not yet read."""

    def __init__(self, spec: DatasetSpec, sample: SampleSpec, like: Header | None = None) -> None:
        """`like` has the spellings to use for columns that these files spell in another way."""
        self.sample = sample
        self.log = Log()
        if sample.files:
            self.parts = [respelt(open_source(sample.files[0]), like)]
        else:
            assert spec.demo is not None
            self.parts = [demo_source(spec.demo, second_year=like is not None)]
        for file in sample.files[1:]:
            earlier = Header((name for part in self.parts for name in part.names), "")
            self.parts.append(respelt(open_source(file), earlier))
        main = stacked(self.parts) if len(self.parts) > 1 else self.parts[0]
        self.sources, self.tool = [main], tool_of(main.names)
        for join in sample.joins:
            known = Header([*(like.names if like else ()), *self.names], main.file)
            self.sources.append(respelt(open_source(join.file), known))
        self.file = " with ".join(source.file for source in self.sources)

    @property
    def names(self) -> list[str]:
        """Every column's name. Where files share one, the earlier file's column is used."""
        names = list(self.sources[0].names)
        for source in self.sources[1:]:
            earlier = set(names)
            names += [name for name in source.names if name not in earlier]
        return names

    def sieves(self, header: Header) -> list[Sieve]:
        rules = self.sample.keep
        return [Sieve(rule, header.match([rule.column], "dataset.keep")) for rule in rules]

    def tested_late(self, sieves: Sequence[Sieve]) -> list[str]:
        """Return the columns of the conditions that must wait for joined or derived columns."""
        own = set(self.sources[0].names)
        late = (sieve for sieve in sieves if not own.issuperset(sieve.columns))
        return [name for sieve in late for name in sieve.columns]

    def read(
        self,
        names: Sequence[str],
        na: GapMarks,
        sieves: Sequence[Sieve],
        derive: Callable[[RawColumns], object],
    ) -> RawRows:
        """Read the columns that the files have among `names`, and derive the others."""
        main, *joined = self.sources
        own = set(main.names)
        early = [sieve for sieve in sieves if own.issuperset(sieve.columns)]
        late = [sieve for sieve in sieves if not own.issuperset(sieve.columns)]
        keys = self._join_keys()
        wanted = dict.fromkeys([*names, *(name for each in keys for name in each)])
        rows = self._own_rows([name for name in wanted if name in own], na, early)
        for source, join, its_keys in zip(joined, self.sample.joins, keys, strict=True):
            further = [name for name in wanted if name in source.names and name not in rows.columns]
            self._join(rows, source, tuple(its_keys), tuple(further), na, join.file.key)
        derive(rows.columns)
        return self._sifted(rows, late)

    def read_all(self, names: Sequence[str], na: GapMarks) -> RawRows:
        """Read some columns of every row, whatever `keep` says, and log nothing."""
        quiet = copy(self)
        quiet.log = Log()
        return quiet.read(names, na, (), lambda _: None)

    def broke_off(self, rows: RawRows) -> Flags:
        """Mark the rows that the survey tool says were never finished."""
        return self._marked(rows, self.tool.break_offs if self.tool else {})

    def _own_rows(self, names: list[str], na: GapMarks, sieves: Sequence[Sieve]) -> RawRows:
        main, tool, file = self.sources[0], self.tool, self.sample.file
        previews = tool.previews if tool and file and not file.read.previews else {}
        flags = [*previews, *(tool.break_offs if tool else ())]
        names = [*names, *(name for flag in flags for name in matching(flag, main.names))]
        if len(self.parts) == 1:
            rows = gather(main, list(dict.fromkeys(names)), na, sieves, self.log)
        else:
            names += [name for sieve in sieves for name in sieve.columns]
            rows = gather_stacked(self.parts, list(dict.fromkeys(names)), na, self.log)
            rows = self._sifted(rows, sieves)
        # A survey that has only been tried out has nothing else to analyse.
        if (marked := self._marked(rows, previews)).any() and not marked.all():
            rows = rows.take(~marked)
            self.log.step("not_previews", len(rows.places))
        return rows

    def _marked(self, rows: RawRows, values: Mapping[str, Sequence[str]]) -> Flags:
        marked = np.zeros(len(rows.places), dtype=bool)
        for pattern, marks in values.items():
            for name in matching(pattern, self.sources[0].names):
                column = rows.columns[name]
                marked |= column.spread(column.find(marks, shared_labels=True), not marks)
        return marked

    def _sifted(self, rows: RawRows, sieves: Sequence[Sieve]) -> RawRows:
        alive = np.ones(len(rows.places), dtype=bool)
        for sieve in sieves:
            alive = sieve.sift(rows.columns.__getitem__, alive)
            sieve.report(self.file, self.log)
        return rows.take(alive) if sieves else rows

    def _join_keys(self) -> list[list[str]]:
        keys, earlier = [], list(self.sources[0].names)
        for source, join in zip(self.sources[1:], self.sample.joins, strict=True):
            for names, file in ((source.names, source.file), (earlier, self.sources[0].file)):
                header = Header(names, file)
                matched = [header.one(name, f"{join.file.key}.keys") for name in join.keys]
            keys.append(list(dict.fromkeys(matched)))
            earlier += source.names
        return keys

    def _join(
        self, rows: RawRows, source: Source, keys: Names, names: Names, na: GapMarks, key: str
    ) -> None:
        its_log = Log(notes=self.log.notes)
        other = gather(source, [*keys, *names], na, (), its_log).columns
        if both := [name for name in rows.columns if name in source.names and name not in keys]:
            self.log.notes.append(f"{source.file} also has {listed(both)}; its own are not used.")
        left, right = ([_as_key(side[name]) for name in keys] for side in (rows.columns, other))
        matches = match_rows(left, right, key, self.log)
        rows.columns.update({name: other[name].take(matches) for name in names})


def _as_key(column: RawColumn) -> RawColumn:
    """School 99 is a school, even where the answer 99 is a gap. A mark such as "?" is no key."""
    if (whole := column.whole) is None:
        return column
    blanked = whole.codes[(column.codes < 0) & (whole.codes >= 0)]
    return column if np.isnan(whole.numbers[blanked]).any() else whole


def respelt(source: Source, like: Header | None) -> Source:
    """Give a file's columns the spellings that they have in another."""
    if like is None:
        return source
    spelling = {fold(name): name for name in reversed(like.names)}
    own, known = set(source.names), set(like.names)

    def spell(name: str) -> str:
        other = spelling.get(fold(name), name)
        return name if name in known or other in own else other

    meta = {spell(name): each for name, each in source.meta.items()}
    return replace(source, names=[spell(name) for name in source.names], meta=meta)
