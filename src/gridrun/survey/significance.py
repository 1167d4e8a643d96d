"""Whether groups differ: overall tests, and p-values corrected for their number."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from gridrun.core.arrays import Floats, Labels
from gridrun.data.design import SampleDesign
from gridrun.survey.estimates import Estimates, indicators, means
from gridrun.survey.results import OverallTest


def wald(contrasts: Estimates) -> OverallTest | None:
    """Test that some contrasts are all 0, with the degrees of freedom of R's `regTermTest`."""
    covariance, values = contrasts.covariance, contrasts.values
    if not np.isfinite(covariance).all() or not (count := int(np.linalg.matrix_rank(covariance))):
        return None
    inverse, copies = np.linalg.pinv(covariance, hermitian=True), len(contrasts.between)
    statistic, df = float(values @ inverse @ values) / count, contrasts.sampling_df.min() - count
    if df <= 0:
        return None
    if copies > 1:
        # The share of the variance that lies between the values rests on few of them.
        share = float(np.trace(contrasts.between @ inverse @ contrasts.between.T)) / count
        df = min(df, 1 / ((1 - share) ** 2 / df + share**2 / (count * (copies - 1))))
    return OverallTest("wald", statistic, count, float(df), float(fdtrc(count, df, statistic)))


def anova(groups: Labels, values: Floats) -> OverallTest | None:
    """Return the ordinary one-way F test. Rows with no value take no part."""
    groups, values = groups[~np.isnan(values)], values[~np.isnan(values)]
    groups = np.unique(groups, return_inverse=True)[1]
    fitted = (np.bincount(groups, values) / np.bincount(groups))[groups]
    count = int(groups.max(initial=0))
    df, within = len(values) - count - 1, float(((values - fitted) ** 2).sum())
    if min(count, df, within) <= 0:
        return None
    statistic = float(((fitted - values.mean()) ** 2).sum()) / count / (within / df)
    return OverallTest("anova", statistic, count, df, float(fdtrc(count, df, statistic)))


def independence(design: SampleDesign, groups: Labels, answers: Labels) -> OverallTest | None:
    """Return Pearson's χ², or under a design Rao and Scott's F. A negative code is a gap."""
    known = (groups >= 0) & (answers >= 0)
    down, across = (np.unique(own[known], return_inverse=True)[1] for own in (groups, answers))
    shape = int(down.max(initial=0)) + 1, int(across.max(initial=0)) + 1
    if min(shape) < 2:
        return None
    cells, rows = np.full(len(known), -1), int(known.sum())
    cells[known] = down * shape[1] + across
    weights = None if design.weights is None else design.weights[known]
    table = np.bincount(cells[known], weights, shape[0] * shape[1]).reshape(shape).astype(float)
    table /= table.sum()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    pearson, df = (
        rows * float(((table - expected) ** 2 / expected).sum()),
        table.size - sum(shape) + 1,
    )
    if design.is_simple:
        return OverallTest("pearson", pearson, df, None, float(chdtrc(df, pearson)))
    shares = means(design, np.ones((len(cells), 1)), [indicators(cells, table.size)])
    # Each contrast is an interaction: it sums to 0 along every line and down every column.
    contrasts = np.kron(*(np.eye(size)[:, 1:] - 1 / size for size in shape))
    scaled = contrasts / np.where(shares.values > 0, shares.values, np.inf)[:, None]
    effects = np.linalg.pinv(contrasts.T @ scaled / rows) @ scaled.T @ shares.sampling @ scaled
    if not (total := float(np.trace(effects))) > 0:
        return None
    df1 = total**2 / float(np.trace(effects @ effects))
    statistic, df2 = pearson / total, df1 * design.df(known)
    return OverallTest("rao_scott", statistic, df1, df2, float(fdtrc(df1, df2, statistic)))


def holm(p: Floats) -> Floats:
    """Correct p-values for their number, by Holm's steps. A missing one does not count.

    >>> holm(np.array([0.01, 0.04, 0.03]))
    array([0.03, 0.06, 0.06])
    """
    order, corrected = p.argsort(), np.empty(len(p))
    left = np.isfinite(p).sum() - np.arange(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * left).clip(max=1)
    return corrected
