"""What a sweep's folder says about its data. It is for sharing, so it holds no row's values."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from gridrun.core.privacy import SMALLEST_GROUP
from gridrun.core.result import RowsLeft

# Why a column is left out. Errors and `gridrun init` say it too, so the words are kept here.
REASONS = {
    "free_text": "free text",
    "too_many_answers": "too many different answers",
    "tool_record": "the survey tool's own record",
    "design": "a sampling weight, stratum or unit",
    "plausible_value": "a plausible value",
    "listed_boxes": "repeats its tick boxes",
    "patchy": "too few were asked",
    "excluded": "in dataset.exclude",
    "behind_target": "the target is computed from it",
    "from_target": "derived from the target or its sources",
}


class UsedColumn(Struct):
    name: str
    kind: Literal["nominal", "ordinal", "numeric", "asymmetric", "id"]
    role: str
    question: str | None
    levels: int | None
    # The levels of a short ordinal scale, lowest first.
    order: list[str] | None
    gaps: int
    scale: str | None
    reversed: bool
    stated: bool


class LeftOut(Struct):
    name: str
    why: str

    @property
    def reason(self) -> str:
        return REASONS.get(self.why, self.why)


class NoAnswer(Struct):
    """A value that was taken for a gap. A lone wild one, being one person's, is not given."""

    column: str
    value: str | None
    rows: int


class ExternalSummary(Struct):
    name: str
    steps: list[RowsLeft]


class DesignSummary(Struct):
    """The columns that say how the rows were sampled."""

    weight: str | None
    strata: list[str]
    psu: list[str]
    zones: str | None
    replicates: int
    factor: float
    # The programme whose columns these are, if the design is its preset.
    programme: str
    # How many strata have one unit, and the rule for them.
    lonely_strata: int
    lonely: str


class DataSummary(Struct):
    """A loaded dataset. Its notes and warnings are the loader's messages to the user."""

    name: str
    synthetic: bool
    files: list[str]
    steps: list[RowsLeft]
    columns: list[UsedColumn]
    left_out: list[LeftOut]
    notes: list[str]
    warnings: list[str]
    external: ExternalSummary | None = None
    no_answers: list[NoAnswer] = []
    title: str = ""
    unit: str = "rows"
    design: DesignSummary | None = None
    # The columns of each set of plausible values.
    plausible: dict[str, list[str]] = {}
    # If it is one group of `by`: that column, and the group's answer.
    group: tuple[str, str] | None = None
    smallest_group: int = SMALLEST_GROUP

    def without_group(self, name: str) -> str:
        """Return its name in a sweep as it was before `by` added the group's answer."""
        return name.removesuffix(f", {self.group[1]}") if self.group else name


@dataclass
class Log:
    """The rows left after each step, and what the user should know."""

    steps: list[RowsLeft] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def step(self, code: str, rows: int, about: str = "") -> None:
        self.steps.append(RowsLeft(code, int(rows), about))
