"""What a clustering stores for the report. Clusters are numbered from 1, by falling size."""

from typing import Literal

from msgspec import Struct

from gridrun.core.result import Details, Figure
from gridrun.survey.results import Outcomes

# In standard deviations: a cluster must differ so much from all the rows to be known by it.
NOTABLE = 0.2

# Hennig's readings of a cluster's mean Jaccard.
STABLE, DOUBTFUL, DISSOLVED = 0.75, 0.6, 0.5

# By so many of the drawn tables' standard deviations, the data must beat their mean.
Z_NEEDED = 4.0

Verdict = Literal["none", "structure", "separated", "untested"]
# Numbered points of a scale in words, such as [(1, "Never"), (5, "Always")].
ScaleEnds = list[tuple[float, str]]


def sets_few_apart(size: int, rows: int) -> bool:
    """Say whether a cluster of so many rows is only a few outliers."""
    return size < 0.005 * rows or size < min(0.05 * rows, 30)


class AgainstContinuum(Struct):
    """What K-means finds at one k, in the data and in tables with no groups."""

    k: int
    is_separated: bool
    # The share of the variance that it leaves within the clusters.
    left: float
    left_in_continuum: float
    # The log of their ratio, and its standard deviation over the tables that were drawn.
    gain: float
    spread: float
    # The least distance between two clusters, in their standard deviations.
    apart: float


class Evidence(Struct):
    """Whether the table holds groups, by a test on so many of its rows."""

    verdict: Verdict
    rows: int
    without_straight_liners: bool = False
    by_k: list[AgainstContinuum] = []
    # The grounds in a folder of format 1, which had another test.
    former_grounds: str = ""

    def best(self) -> AgainstContinuum | None:
        """Return the k at which the data beat the continuum most, if they clearly do at any."""
        if separated := [own for own in self.by_k if own.is_separated]:
            # Halving four levels gains about as much as parting them all, and has a gap too.
            most = max(own.gain for own in separated)
            return [own for own in separated if own.gain >= 0.9 * most][-1]
        beaten = [own for own in self.by_k if own.gain > Z_NEEDED * own.spread]
        # Overlapping groups gain almost as much when they are cut further.
        most = max((own.gain - own.spread for own in beaten), default=0.0)
        return next((own for own in beaten if own.gain >= most), None)


class ContraryItem(Struct):
    """An item that correlates negatively with the rest, and alpha if it were reversed."""

    item: str
    r: float
    alpha: Figure


class ScaleAlpha(Struct):
    # None for all the items together.
    scale: str | None
    items: int
    rows: int
    against: list[ContraryItem] = []
    alpha: Figure = None
    mean: Figure = None


class StraightLiners(Struct):
    # None if they are too few to count in a shared file.
    rows: int | None
    of: int
    items: int


class Reliability(Struct):
    scales: list[ScaleAlpha]
    left_out: list[str]
    straight_liners: StraightLiners | None


class ProfileLines(Struct):
    """A line for each column's mean, whose answer is None, and for each common answer's share."""

    column: list[int]
    answer: list[str | None]
    overall: list[Figure]
    values: list[list[Figure]]


class Profile(Struct):
    """By column, in falling order of effect: its mean or its most telling answer, by cluster."""

    columns: list[str]
    questions: list[str]
    roles: list[Literal["feature", "not_selected", "describe"]]
    ends: list[ScaleEnds | None]
    reversed: list[bool]
    effect: list[Figure]
    answer: list[str | None]
    values: list[list[Figure]]
    z: list[list[Figure]]
    lines: ProfileLines
    # The standard deviation of each column, or of its answer's indicator.
    spread: list[Figure] = []


class ScaleMeans(Struct):
    scales: list[str]
    values: list[list[Figure]]
    overall: list[Figure]


class Rating(Struct):
    """The items that share a rating scale, by which the clusters are named."""

    rule: str
    low: float
    high: float
    items: int
    columns: list[str]
    mean_answer: list[Figure]


class AnovaTable(Struct, kw_only=True):
    """By feature, over the clusters that a selection saw."""

    columns: list[str]
    cluster_ms: list[Figure]
    cluster_df: list[int]
    error_ms: list[Figure]
    error_df: list[int]
    f: list[Figure]
    p: list[Figure]
    nominal: list[bool]
    kept: list[bool]
    rows_left_out: int
    scores: list[Figure] | None = None


class Solutions(Struct):
    """The clusters before a selection (lines) by those after it. Noise comes first."""

    table: list[list[int]]
    adjusted_rand: float


class Centres(Struct):
    kind: Literal["means", "medoids"]
    distances: list[list[Figure]]
    mean_distance: list[Figure]


class Histogram(Struct):
    edges: list[float]
    counts: list[list[int]]
    hidden: int


class Plane(Struct):
    """The clusters on two principal axes: a cluster, a bin and a count for each mark."""

    x_edges: list[float]
    y_edges: list[float]
    variance_shares: list[float]
    cluster: list[int]
    x: list[int]
    y: list[int]
    rows: list[int]
    hidden: int


class Bootstrap(Struct):
    resamples: int
    jaccard: list[float]
    dissolved: list[float]
    verdicts: list[Literal["stable", "doubtful", "unstable"]]


class RowOrder(Struct):
    """The adjusted Rand index between the clusters and those of the rows shuffled."""

    shuffles: int
    rows: int
    sampled: bool
    median: float
    least: float


class Jump(Struct):
    """Ward's ratio of costs at each k, None where it is infinite, and the k of the largest."""

    k: int
    ks: list[int]
    ratios: list[Figure]


class LastStages(Struct):
    """The end of the agglomeration schedule. Sizes stand in for the cases that SPSS names."""

    ward: bool
    tied_merges: int
    stage: list[int]
    coefficient: list[float]
    first_1: list[int]
    first_2: list[int]
    next_stage: list[int]
    size_1: list[int]
    size_2: list[int]
    clusters: list[int]
    jump: Jump | None = None


class Dendrogram(Struct):
    leaf_sizes: list[int]
    leaf_clusters: list[int] | None
    merges: list[list[int]]
    heights: list[float]


class Separator(Struct):
    """A column on which two groups differ, with their means or their shares of an answer."""

    column: str
    question: str
    effect: float
    answer: str | None
    values: list[Figure]


class TreeSplit(Struct):
    children: list[list[int]]
    sizes: list[int]
    separators: list[Separator]


class DroppedRows(Struct):
    """The `describe` columns in two groups: the rows clustered, and those with too many gaps."""

    sizes: list[int]
    profile: Profile


class ClassItem(Struct):
    """An item's answers and their probabilities by class, or its mean and variance."""

    column: str
    question: str
    is_normal: bool
    measures: list[str]
    values: list[list[Figure]]


class Classes(Struct):
    """A mixture's classes. Their shares are the model's own, and not those of the rows assigned."""

    shares: list[float]
    # For the rows assigned to each class, their mean probability of each.
    posteriors: list[list[Figure]]
    # Whether a second start reached the best fit, where that is known.
    found_again: bool | None
    is_identified: bool
    items: list[ClassItem] = []


class ClusteringDetails(Details, kw_only=True):
    sizes: list[int]
    noise: int
    evidence: Evidence
    reliability: Reliability | None
    profile: Profile
    anova: AnovaTable
    centres: Centres
    distances: Histogram
    map: Plane
    scale_means: ScaleMeans | None = None
    rating: Rating | None = None
    # Such as "high support". A cluster that is too small to describe has None.
    names: list[str | None] = []
    has_given_names: bool = False
    solutions: Solutions | None = None
    stability: Bootstrap | None = None
    order: RowOrder | None = None
    schedule: LastStages | None = None
    dendrogram: Dendrogram | None = None
    tree: list[TreeSplit] = []
    dropped: DroppedRows | None = None
    # Each cluster's share of the rows' weight, noise included.
    shares: list[float] = []
    outcomes: Outcomes | None = None
    classes: Classes | None = None


class Choice(Struct):
    """Each index's pick of k within one method, which is named by its first cell."""

    dataset: str
    tried: list[int]
    cell: str
    picks: dict[str, int | None]
    jump: int | None


class Agreement(Struct):
    """Adjusted Rand indices within a group of cells: those with so many clusters, or all."""

    dataset: str
    clusters: int | None
    cells: list[str]
    partners: int
    matrix: list[list[float]] | None
    median: float
    least: float
    mean: list[float]
    closest: list[str]
    closest_agreement: list[float]


class Match(Struct):
    """A cluster of one group, as one of the kinds that the groups have in common."""

    cluster: int
    share: float
    # Its centre's correlation with the same kind's in the other groups.
    likeness: Figure


class MatchedClusters(Struct):
    """One setting's clusters, matched across the groups of `by`."""

    cells: list[str]
    # By cell, then by kind.
    matches: list[list[Match | None]]
    # For each kind, the columns that set it apart: a name, an answer, and a difference in sds.
    marks: list[list[tuple[str, str | None, float]]]


class Comparisons(Struct):
    choices: list[Choice] = []
    agreement: list[Agreement] = []
    matched: list[MatchedClusters] = []
