"""What a classifier stores for the report."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from gridrun.core.privacy import AboutGroup
from gridrun.core.result import Details, Figure, Note

EstimateStatus = Literal["intercept", "estimated", "reference", "redundant", "separated", "shrunk"]

MOST_READABLE_LEAVES = 32


class TargetRule(Struct):
    """Which rows are positive: those that gave an answer, or those from a threshold up."""

    column: str
    positive: str | None
    threshold: Figure
    fences: tuple[float, float] | None
    rows: int
    positives: int
    # The positive answer in words, if the dataset gives them.
    words: str | None = None

    @property
    def is_score(self) -> bool:
        return self.positive is None

    def __str__(self) -> str:
        """Errors and `predict` quote the rule too, so its words are made here."""
        cut = math.nan if self.threshold is None else self.threshold
        return f"{self.column} is {f'{cut:.6g} or more' if self.is_score else self.positive}"


class Curve(Struct):
    """The shares of all rows, positives and negatives, going down from the highest score."""

    share: list[float]
    tpr: list[float]
    fpr: list[float]


class CalibrationBin(AboutGroup):
    predicted: float
    observed: float


class SampleSummary(Struct):
    sample: str
    # The sample whose rows it has, or "out_of_fold" for the development rows, cross-validated.
    rows_of: str
    balanced: bool
    curve: Curve | None
    calibration: list[CalibrationBin]
    # Equal for two cells that were scored on the same rows, in the same groups.
    rows_key: str = ""
    # The degrees of freedom of its intervals, if its rows come in groups.
    df: int | None = None


class Decision(Struct):
    """Who is flagged: the rule that was asked for, and the probability that it came to."""

    rule: Literal["prevalence", "probability", "top", "recall", "fitted_half"]
    share: Figure
    probability: float
    # Whether the validation scores set it, since the model flatters its own rows.
    by_validation: bool = False


class Grouped(Struct):
    """The column whose groups of rows stay together."""

    column: str
    groups: int


class GroupShare(AboutGroup):
    group: str
    share: Figure
    mean_score: Figure


class Breakdown(Struct):
    """The positives by a feature's groups in the model, or by a column's answers."""

    feature: str
    by: Literal["group", "answer"]
    ordered: bool
    groups: list[GroupShare]


class GroupErrors(AboutGroup):
    feature: str
    group: str
    share: Figure
    predicted: Figure
    accuracy: Figure
    false_positive_rate: Figure
    false_negative_rate: Figure
    auc: Figure
    sample: str = "test"
    flagged: Figure = None
    false_positive_interval: tuple[float, float] | None = None
    false_negative_interval: tuple[float, float] | None = None


class Unseen(Struct):
    sample: str
    feature: str
    rows: int


class Fold(Struct):
    rows: int
    ks: Figure
    auc: Figure
    features: list[str]


class Wald(Struct):
    coefficient: Figure
    se: Figure
    p: Figure
    odds_ratio: Figure
    low: Figure
    high: Figure


class Coefficient(AboutGroup):
    feature: str
    group: str
    # The group's answers, or None for one that too few rows gave.
    answers: str | None
    status: EstimateStatus
    share: Figure
    fitted: Wald
    held_out: Wald | None = None
    # The figures are for one unit of a quantity. Readers are shown odds ratios for so many.
    step: float = 1.0


class Condition(Struct):
    """A step down a tree: an answer given or denied, some levels, or a range of a quantity."""

    feature: str
    kind: Literal["is", "is_not", "levels", "range"]
    answers: list[str] = []
    above: Figure = None
    up_to: Figure = None


class Rule(AboutGroup):
    conditions: list[Condition | str]
    probability: float
    # Set if the probability is only a bound, since the exact one would give a small count away.
    bound: Literal["under", "over"] | None = None


class BandedUnit(Struct):
    """A level, or rare levels taken together, and the band that it falls in."""

    feature: str
    answers: str
    rows: int
    positives: int | None
    relative_risk: Figure
    credit_ratio: Figure
    band: str


class PathStep(Struct):
    step: str
    move: Literal["start", "add", "remove"]
    feature: str | None
    residual_df: int
    deviance: Figure
    criterion: Figure


class Merge(Struct):
    step: str
    feature: str
    group: str
    into: str
    status: EstimateStatus
    coefficient: Figure = None
    se: Figure = None
    p: Figure = None


class Collinearity(Struct):
    feature: str
    lr_chi2: Figure
    max_v: Figure
    against: str | None
    kept: bool


class Removal(Struct):
    """Why a feature is not in the model: the step that removed it, and the figure behind that."""

    feature: str
    step: str
    measure: Note | str
    value: int | Figure
    against: str | None = None


class ClassifierDetails(Details, kw_only=True):
    target: TargetRule
    external_target: TargetRule | None
    prevalence: float
    balance: str
    samples: list[SampleSummary]
    # Whether the development rows chose the groups or the features, as well as fitting them.
    tuned: bool
    candidates: int
    features: list[str]
    questions: dict[str, str]
    profiles: list[Breakdown]
    errors: list[GroupErrors]
    unseen: list[Unseen]
    folds: list[Fold]
    removed: list[Removal] = []
    # The ratio that the answers were banded by, if they were.
    ratio: str | None = None
    bands: list[BandedUnit] = []
    criterion: str = ""
    path: list[PathStep] = []
    merges: list[Merge] = []
    cramer: list[Collinearity] = []
    # A logistic model's lines, and how many of them were too small to share.
    coefficients: list[Coefficient] | None = None
    withheld: int = 0
    # A tree's rules, and how many leaves it has.
    rules: list[Rule] | None = None
    leaves: int = 0
    # The ridge penalty of a logistic model that was shrunk.
    penalty: float = 0.0
    # The parameters that a search, such as GridSearchCV, settled on.
    chosen: dict[str, str] = {}
    # Format 1 counted its errors at one half on the fitted scale.
    decision: Decision = field(default_factory=lambda: Decision("fitted_half", None, 0.5))
    grouped: Grouped | None = None
    # Whether its standard errors are those of a survey's own design.
    follows_design: bool = False

    @property
    def is_readable(self) -> bool:
        """Whether a person can follow the model: odds ratios of answers, or a few rules."""
        if self.coefficients is None:
            return 0 < self.leaves <= MOST_READABLE_LEAVES
        return any(line.feature in self.features for line in self.coefficients)


class Difference(Struct):
    """One cell's AUC less another's, on the same rows."""

    dataset: str
    sample: str
    cell: str
    other: str
    difference: float
    low: Figure
    high: Figure
    p: Figure


class Differences(Struct):
    differences: list[Difference] = []


class FeatureEffects(Struct):
    """A feature's log odds for each code of its levels: the answers, a gap, and a new answer."""

    feature: str
    average: float
    reading: str
    names: Sequence[str]
    cuts: Sequence[float]
    rows: Sequence[int]
    public: Sequence[bool]
    effects: list[float]
    # For a quantity that is in no groups.
    slope: float = 0.0
    typical: Figure = None
    # Round numbers around those of a quantity.
    limits: tuple[float, float] | None = None
    # Its levels in words, if the dataset gives any.
    words: Sequence[str] = ()


class Effects(Struct):
    """A logistic model as a sum, for the calculator. It is kept in model.json."""

    intercept: float
    parts: list[FeatureEffects]
