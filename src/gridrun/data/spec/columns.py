"""A dataset's settings, with every name and glob matched to the columns that its files have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gridrun.core.errors import ConfigError, DataError
from gridrun.core.words import listed
from gridrun.data.inference.kinds import Stated
from gridrun.data.inference.sampling import design_columns
from gridrun.data.inference.screen import may_be_id
from gridrun.data.spec import DatasetSpec, Derivations, Derive
from gridrun.data.spec.design import DesignColumns
from gridrun.data.spec.names import Header
from gridrun.data.text import fold
from gridrun.data.transform.derive import ahead, behind


@dataclass(frozen=True)
class ColumnPlan:
    """What is known of each column before any row is read."""

    header: Header
    derive: dict[str, Derive]
    na: dict[str, list[str]]
    stated: dict[str, Stated]
    ids: list[str]
    # Columns that are read only because their names suggest an id.
    likely_ids: list[str]
    # What the config takes as features, before they are screened.
    candidates: list[str]
    # The columns that the config names in full as features or to describe.
    chosen: set[str]
    # The columns that it gives a kind in full, or gives levels: they are taken as they are.
    vouched: set[str]
    describe: list[str]
    target: str | None
    scales: dict[str, list[str]]
    reverse: list[str]
    weights: dict[str, float]
    multiple: list[list[str]]
    # The columns that each glob among the features matches.
    globbed: list[list[str]]
    left_out: dict[str, str]
    # The columns that cells group the rows by, under the names that the cells give them.
    groups: dict[str, str]
    # Every column whose name suggests an id, in case it repeats.
    named_ids: list[str]
    answers: dict[str, Mapping[str, str]]
    design: DesignColumns | None
    # The columns of each set of plausible values. Its name is derived, as a copy of the first.
    plausible: dict[str, list[str]]
    adjust: list[str]
    by: str | None

    @property
    def background(self) -> list[str]:
        """The columns that are typed, but are neither features nor the target."""
        return list(dict.fromkeys([*self.describe, *self.adjust]))

    @property
    def plausible_values(self) -> list[str]:
        """The columns behind the sets that are used."""
        used = [*self.background, self.target]
        return [value for name, own in self.plausible.items() if name in used for value in own]

    @property
    def wanted(self) -> list[str]:
        """The columns that may end up in the table."""
        target = [self.target] if self.target else []
        ids = [*self.ids, *self.named_ids, *self.groups.values()]
        others = [*self.background, *target, *self.plausible_values, *filter(None, [self.by])]
        return [*ids, *self.candidates, *others]

    def scale_of(self, item: str) -> list[str]:
        return [other for items in self.scales.values() if item in items for other in items]


def plan_columns(spec: DatasetSpec, names: Sequence[str], file: str) -> ColumnPlan:
    header, derive = _with_derived(spec, names, file)
    plausible = _plausible(spec, header)
    header = Header([*header.names, *plausible], file, spec.layouts)
    derive |= {name: Derive("copy", (values[0],)) for name, values in plausible.items()}
    design, adjust = (
        design_columns(spec.design, header),
        header.match(spec.adjust, "dataset.adjust"),
    )
    by = header.one(spec.by, "by") if spec.by else None
    chosen = header.spelt_out([*(spec.features or ()), *spec.describe, *spec.adjust])
    ids = header.match(spec.ids, "dataset.id")
    describe = header.match(spec.describe, "dataset.describe")
    target = header.one(spec.target["column"], "dataset.target") if spec.target else None
    features = header.names
    if spec.features is not None:
        features = header.match(spec.features, "dataset.features")
    barred = _barred(target, derive, header.match(spec.exclude, "dataset.exclude"))
    roles = {*ids, *describe, *adjust, target, by}
    if misused := header.spelt_out(spec.features or ()) & plausible.keys() - roles:
        raise ConfigError(
            f'"{min(misused)}" is a set of plausible values, which can be in dataset.describe, '
            "dataset.adjust or dataset.target, but is no feature."
        )
    implied = dict.fromkeys(design.names, "design") if design else {}
    implied |= {v: "plausible_value" for name, own in plausible.items() for v in (name, *own)}
    behind_target = dict.fromkeys(plausible.get(target or "", ()), "behind_target")
    unasked = {name: why for name, why in implied.items() if name not in chosen}
    barred = unasked | behind_target | barred
    candidates = [name for name in features if name not in barred and name not in roles]
    stated = _stated_kinds(spec, header)
    taken = {*roles, *candidates, *barred.keys() - unasked.keys(), *derive}
    named_ids = [name for name in names if may_be_id(name) and names.count(name) == 1]
    typed = [*spec.nominal, *spec.numeric, *spec.asymmetric, *spec.ordinal]
    # A full name comes last, and so overrides a glob.
    weights = sorted(spec.weights.items(), key=lambda entry: bool(header.get(entry[0])))
    return ColumnPlan(
        header=header,
        derive=derive,
        na=_gap_marks(spec, header),
        stated=stated,
        ids=ids,
        likely_ids=[] if ids else [name for name in named_ids if name not in taken],
        candidates=candidates,
        chosen=chosen,
        vouched=header.spelt_out(typed) | {name for name in stated if stated[name].levels},
        describe=describe,
        target=target,
        scales={s: header.match(items, f"dataset.scales.{s}") for s, items in spec.scales.items()},
        reverse=header.match(spec.reverse, "dataset.reverse"),
        weights={
            name: w for glob, w in weights for name in header.match([glob], "dataset.weights")
        },
        multiple=[header.match(names, "dataset.multiple") for names in spec.multiple],
        globbed=[header.match([glob], "dataset.features") for glob in spec.features or ()],
        left_out={name: barred[name] for name in features if name in barred and name not in roles},
        groups={name: header.one(name, key) for name, key in spec.groups.items()},
        named_ids=named_ids,
        design=design,
        plausible=plausible,
        adjust=adjust,
        by=by,
        answers={
            name: words for glob, words in spec.answers.items() for name in header.matching(glob)
        },
    )


def _with_derived(
    spec: DatasetSpec, names: Sequence[str], file: str
) -> tuple[Header, dict[str, Derive]]:
    header, rules = Header(names, file, spec.layouts), dict[str, Derive]()
    for name, rule in spec.derive.items():
        key = f"dataset.derive.{name}"
        if fold(name) in map(fold, header.names):
            raise DataError(f'{file} already has a column "{name}". Give {key} another name.')
        if rule.operation not in ("mean", "sum"):
            inputs = [header.one(each, key) for each in rule.inputs]
        else:
            inputs = header.match(rule.inputs, key)
        if (rule.at_least or 1) > len(inputs):
            raise ConfigError(f"{key} needs more answers than the {len(inputs)} columns it has.")
        rules[name] = replace(rule, inputs=tuple(inputs))
        header = Header([*header.names, name], file, spec.layouts)
    return header, rules


def _plausible(spec: DatasetSpec, header: Header) -> dict[str, list[str]]:
    sets = {}
    for name, patterns in spec.plausible.items():
        key = f"dataset.plausible.{name}"
        if header.get(name):
            raise DataError(
                f'{header.file} already has a column "{name}". Give {key} another name.'
            )
        sets[name] = header.match(patterns, key)
        if len(sets[name]) < 2:
            raise DataError(f"{key} matches only {listed(sets[name])}. Name all of the values.")
    return sets


def _barred(target: str | None, derive: Derivations, excluded: list[str]) -> dict[str, str]:
    """Return the columns that are never features, with the reason."""
    sources = behind([target] if target else [], derive)
    return (
        dict.fromkeys(ahead(sources, derive), "from_target")
        | dict.fromkeys(sources, "behind_target")
        | dict.fromkeys(excluded, "excluded")
    )


def _gap_marks(spec: DatasetSpec, header: Header) -> dict[str, list[str]]:
    marks: dict[str, list[str]] = {}
    for pattern, values in spec.na.items():
        for name in header.match([pattern], "dataset.na"):
            marks.setdefault(name, []).extend(values)
    return marks


def _stated_kinds(spec: DatasetSpec, header: Header) -> dict[str, Stated]:
    """Where statements overlap, the one that covers the fewest columns holds."""
    best: dict[str, tuple[int, Stated, Stated]] = {}
    for pattern, stated in _statements(spec):
        names = header.match([pattern], f"dataset.{stated.kind}")
        reach = 0 if header.get(pattern) else len(names)
        for name in names:
            if name not in best or reach < best[name][0]:
                best[name] = (reach, stated, stated)
            elif reach == best[name][0] and stated != best[name][1]:
                best[name] = (reach, best[name][1], stated)
    for name, (_, stated, rival) in best.items():
        if rival != stated:
            raise ConfigError(
                f"{listed([name])} is given two kinds or orders, in dataset.{stated.kind} and "
                f"dataset.{rival.kind}. Keep one."
            )
    return {name: stated for name, (_, stated, _) in best.items()}


def _statements(spec: DatasetSpec) -> Iterator[tuple[str, Stated]]:
    yield from ((pattern, Stated("nominal")) for pattern in spec.nominal)
    yield from ((pattern, Stated("numeric")) for pattern in spec.numeric)
    yield from ((pattern, Stated("ordinal", levels)) for pattern, levels in spec.ordinal.items())
    for pattern, present in spec.asymmetric.items():
        yield pattern, Stated("asymmetric", () if present is None else (present,))
