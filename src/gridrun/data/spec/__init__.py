"""A dataset's config, checked before any file is opened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gridrun.core.errors import ConfigError
from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.data.spec.design import DesignChoice, design_choice
from gridrun.data.spec.files import FILE_KEYS, File
from gridrun.data.spec.setting import Names, Setting
from gridrun.data.text import answer_key

KEYS = (
    *FILE_KEYS,
    *("questions", "na", "join", "keep", "id", "features", "exclude", "describe"),
    *("nominal", "numeric", "asymmetric", "ordinal", "scales", "reverse", "weights", "multiple"),
    *("derive", "missing", "target", "positive", "external", "layouts", "demo"),
    *("title", "unit", "answers", "design", "plausible", "adjust", "by", "smallest_group"),
)
OPERATIONS = ("mean", "sum", "ratio", "recode", "copy")
# What a key that can name a column may hold instead.
NO_COLUMN = (None, False, "auto", "none")


@dataclass(frozen=True)
class Join:
    """A further file, whose columns are added to the rows with equal keys."""

    file: File
    keys: Names


@dataclass(frozen=True)
class Keep:
    """A condition on rows. A gap fails it."""

    # A name, or a glob whose columns must all pass.
    column: str
    among: Names | None = None
    outside: Names = ()
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class SampleSpec:
    """Where one table's rows come from. With no file, they are the demo's."""

    key: str
    # Several are stacked.
    files: tuple[File, ...]
    joins: tuple[Join, ...] = ()
    keep: tuple[Keep, ...] = ()

    @property
    def file(self) -> File | None:
        return self.files[0] if self.files else None


@dataclass(frozen=True)
class Derive:
    """A column computed from others."""

    operation: str
    inputs: Names
    # For a mean or a sum: the fewest answers that a row needs. None is all of them.
    at_least: int | None = None
    # For a recode: each answer's new value (None is a gap), and that of any other answer.
    to: Mapping[str, str | None] = field(default_factory=dict)
    otherwise: str | None = None
    # For an option of a question with several answers: its text, all of them, and what parts them.
    option: str = ""
    options: Names = ()
    separator: str = ","

    @property
    def computes(self) -> bool:
        """Whether it takes its inputs as numbers."""
        return self.operation in ("mean", "sum", "ratio")


Derivations = Mapping[str, Derive]


@dataclass(frozen=True)
class Layout:
    """How the config's column names change for a file that has a telltale column."""

    has: str
    instead: Mapping[str, str]
    without: Names


@dataclass(frozen=True)
class Demo:
    rows: int
    seed: int


@dataclass(frozen=True)
class DatasetSpec:
    """A dataset's settings. Column names are still as the user wrote them, globs included."""

    name: str
    sample: SampleSpec
    external: SampleSpec | None
    demo: Demo | None
    questions: File | Mapping[str, str]
    na: Mapping[str, Names]
    ids: Names
    features: Names | None
    exclude: Names
    describe: Names
    nominal: Names
    numeric: Names
    # The answer that means "present", or None to find it.
    asymmetric: Mapping[str, str | None]
    # The levels, or none to go by the column's numbers or codes.
    ordinal: Mapping[str, Names]
    scales: Mapping[str, Names]
    reverse: Names
    # The columns of each question that allows several answers.
    multiple: tuple[Names, ...]
    weights: Mapping[str, float]
    derive: Derivations
    layouts: tuple[Layout, ...]
    # The fields of `table.Missing` and `table.Target`, whose module imports pandas.
    missing: Mapping[str, Any]
    target: Mapping[str, Any] | None
    # What the report calls the data, and its rows.
    title: str
    unit: str
    # For some columns, each code in words.
    answers: Mapping[str, Mapping[str, str]]
    design: DesignChoice
    # Each name's plausible values.
    plausible: Mapping[str, Names]
    adjust: Names
    # The column within whose groups each cell is run.
    by: str | None
    smallest_group: int
    # The columns by which cells group the rows, each with the key that named it.
    groups: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], name: str) -> "DatasetSpec":
        """Check every key of a `dataset` node, or raise ConfigError."""
        node = Setting(config, "dataset").section(KEYS)
        demo = None
        if node["demo"] and not (node["path"] or node["url"]):
            demo, node = _demo(node)
        files = () if demo else File.parse_several(node)
        sample = SampleSpec("dataset", files, _joins(node), _keep(node))
        if node["demo"] and sample.file:
            name = sample.file.path.name
        scales = node["scales"].entries('{support: "Q7_*"}')
        weights = node["weights"].entries("{REGION: 2}")
        derive = node["derive"].entries("{score: {mean: [MATH, READING]}}")
        plausible = node["plausible"].entries('{math: "PV*MATH"}')
        return cls(
            name=name,
            sample=sample,
            external=_external(node, sample),
            demo=demo,
            questions=_questions(node["questions"]),
            na=_na(node["na"]),
            ids=node["id"].texts(),
            features=node["features"].texts() if node["features"] else None,
            exclude=node["exclude"].texts(),
            describe=node["describe"].texts(),
            nominal=node["nominal"].texts(),
            numeric=node["numeric"].texts(),
            asymmetric={
                c: yes.optional_text() for c, yes in _by_column(node["asymmetric"]).items()
            },
            ordinal={column: _levels(each) for column, each in _by_column(node["ordinal"]).items()},
            scales={scale: items.texts() for scale, items in scales.items() if items},
            reverse=node["reverse"].texts(),
            multiple=tuple(question.texts() for question in node["multiple"].each()),
            weights={column: weight.number(0) for column, weight in weights.items() if weight},
            derive={column: _derive(rule) for column, rule in derive.items() if rule},
            layouts=tuple(map(_layout, node["layouts"].each())),
            missing=_missing(node["missing"]),
            target=_target(node),
            title=node["title"].optional_text() or "",
            unit=node["unit"].optional_text() or "rows",
            answers=_answers(node["answers"]),
            design=design_choice(node["design"]),
            plausible={name: values.texts() for name, values in plausible.items() if values},
            adjust=node["adjust"].texts(),
            by=None if node["by"].value in NO_COLUMN else node["by"].text(),
            smallest_group=node["smallest_group"].whole(1) or SMALLEST_GROUP,
        )


def _demo(node: Setting) -> tuple[Demo, Setting]:
    """The demo's own keys lie under the user's, and go when the user names a file."""
    demo = node["demo"].section(("rows", "seed", "keys"))
    merged = dict(demo["keys"].section(KEYS).value or {})
    for key, value in node.value.items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = {**merged[key], **value} if both else value
    rows, seed = demo["rows"].whole(20) or 600, demo["seed"].whole(0) or 0
    return Demo(rows, seed), Setting(merged, node.key)


def _joins(node: Setting) -> tuple[Join, ...]:
    joins = []
    for join in node["join"].each():
        join.section((*FILE_KEYS, "keys"))
        if not join["keys"].texts():
            raise join["keys"].wrong("the columns that the two files share")
        joins.append(Join(File.parse(join), join["keys"].texts()))
    return tuple(joins)


def _keep(node: Setting) -> tuple[Keep, ...]:
    rules = []
    for column, rule in node["keep"].entries("{COUNTRY: Peru, AGE: {min: 8}}").items():
        if rule.is_mapping:
            rule.section(("min", "max", "not"))
            low, high = (rule[end].number() if rule[end] else None for end in ("min", "max"))
            rules.append(Keep(column, None, rule["not"].texts(), low, high))
        elif rule:
            rules.append(Keep(column, rule.texts()))
    return tuple(rules)


def _external(node: Setting, sample: SampleSpec) -> SampleSpec | None:
    external = node["external"].section((*FILE_KEYS, "join", "keep"), short_for="path")
    if not external:
        second_year = sample.file is None and "external" not in node.value
        return SampleSpec(external.key, (), sample.joins, sample.keep) if second_year else None
    own = _keep(external)
    shared = [rule for rule in sample.keep if rule.column not in (external["keep"].value or ())]
    files = File.parse_several(external, node["read"])
    return SampleSpec(external.key, files, _joins(external), (*shared, *own))


def _questions(questions: Setting) -> File | dict[str, str]:
    if questions and (not questions.is_mapping or {"path", "url"} & set(questions.value)):
        questions = questions.section((*FILE_KEYS, "sheet"), short_for="path")
        sheet = Setting({"sheet": questions["sheet"].value}, questions.key)
        if questions["sheet"] and questions["read"].is_mapping:
            read = {**sheet.value, **questions["read"].value}
            questions = Setting({**questions.value, "read": read}, questions.key)
        return File.parse(questions, sheet if questions["sheet"] else None)
    return {column: text.text() for column, text in questions.entries("").items() if text}


def _answers(answers: Setting) -> dict[str, dict[str, str]]:
    return {
        column: {code: words.text() for code, words in own.entries("{1: urban, 2: rural}").items()}
        for column, own in answers.entries("{AREA: {1: urban, 2: rural}}").items()
    }


def _na(na: Setting) -> dict[str, Names]:
    if na.is_mapping:
        return {column: marks.texts() for column, marks in na.entries("").items()}
    return {"*": na.texts()} if na else {}


def _by_column(setting: Setting) -> dict[str, Setting]:
    """Read a mapping from columns, or a list of columns with nothing said about each."""
    if setting.is_mapping:
        return {column: value for column, value in setting.entries("").items() if value}
    return dict.fromkeys(setting.texts(), Setting(None, setting.key))


def _levels(setting: Setting) -> Names:
    levels = setting.texts()
    if len(levels) == 1 or len(set(map(answer_key, levels))) < len(levels):
        raise setting.wrong("a list of two or more different answers, lowest first")
    return levels


def _derive(rule: Setting) -> Derive:
    rule.section((*OPERATIONS, "at_least", "to", "otherwise"))
    operations = [operation for operation in OPERATIONS if rule[operation]]
    if len(operations) != 1:
        raise rule.wrong(f"one of {', '.join(OPERATIONS)}, such as {{mean: [MATH, READING]}}")
    operation = operations[0]
    if operation == "recode":
        if rule["recode"].is_mapping or not rule["to"]:
            raise rule.wrong("like {recode: COLUMN, to: {old: new}}")
        rule.section(("recode", "to", "otherwise"))
        to = {old: new.optional_text() for old, new in rule["to"].entries("{old: new}").items()}
        otherwise = rule["otherwise"].optional_text()
        return Derive(operation, (rule["recode"].text(),), None, to, otherwise)
    if operation == "copy":
        return Derive(operation, (rule.section(("copy",))["copy"].text(),))
    inputs = rule[operation].texts()
    rule.section((operation,) if operation == "ratio" else (operation, "at_least"))
    if not inputs or (operation == "ratio" and len(inputs) != 2):
        raise rule[operation].wrong("two columns" if operation == "ratio" else "a list of columns")
    return Derive(operation, inputs, rule["at_least"].whole(1))


def _layout(layout: Setting) -> Layout:
    layout.section(("has", "instead", "without"))
    instead = {old: new.text() for old, new in layout["instead"].entries("{AGE: BAND}").items()}
    return Layout(layout["has"].text(), instead, layout["without"].texts())


def _missing(missing: Setting) -> dict[str, Any]:
    missing.section(("max_row_share", "fill"))
    fields: dict[str, Any] = {}
    if missing["max_row_share"]:
        fields |= {"max_row_share": missing["max_row_share"].number(0, 1), "is_limited": True}
    if missing["fill"]:
        fields["fill"] = missing["fill"].choice(("draw", "mode", "zero", "level", "drop"))
    return fields


def _target(node: Setting) -> dict[str, Any] | None:
    keys = ("column", "positive", "quantile", "threshold", "fences")
    target = node["target"].section(keys, short_for="column")
    if not target:
        if node["positive"]:
            raise ConfigError("dataset.positive needs dataset.target, the column that it is in.")
        return None
    fields: dict[str, Any] = {"column": target["column"].text()}
    # The more definite rule wins, so that one on the command line replaces a recipe's quantile.
    if positive := node["positive"] or target["positive"]:
        return fields | {"positive": positive.text()}
    if target["threshold"]:
        fields["threshold"] = target["threshold"].number()
    elif target["quantile"]:
        fields["quantile"] = target["quantile"].number()
        if not 0 < fields["quantile"] < 1:
            raise target["quantile"].wrong("a share between 0 and 1, such as 0.75")
    elif target["fences"].flag():
        raise ConfigError("dataset.target.fences needs a quantile or a threshold beside it.")
    return fields | {"fences": target["fences"].flag()}
