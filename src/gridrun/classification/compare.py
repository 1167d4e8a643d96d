"""Paired differences in AUC between a sweep's classifiers."""

from collections.abc import Iterator, Sequence

from gridrun.classification.results import ClassifierDetails, Difference, Differences
from gridrun.core.plain import grouped
from gridrun.store.folder import CellRecord
from gridrun.store.ranking import ranked_settings

PAIRED_SAMPLES = ("test_population", "external_unbalanced")
# The leaders are compared with this many of the best others.
MOST_OTHERS = 24

Classifier = CellRecord[ClassifierDetails]


def deviations_file(sample: str) -> str:
    """Name the file of a cell that holds each row's or group's part in a sample's AUC."""
    return f"auc_{sample}.npy"


def compare_records(records: Sequence[Classifier]) -> Differences:
    """Compare each dataset's winner, and its best readable model, with the others."""
    found = Differences()
    for cells in grouped(records, lambda cell: cell.dataset):
        ranked = [seeds[0] for seeds in ranked_settings(cells)]
        readable = next((cell for cell in ranked if cell.details.is_readable), None)
        leaders = [ranked[0], *([readable] if readable and readable is not ranked[0] else [])]
        others = [cell for cell in ranked[: MOST_OTHERS + 1] if cell not in leaders]
        for sample in PAIRED_SAMPLES:
            for at, leader in enumerate(leaders):
                found.differences += _differences(leader, [*leaders[at + 1 :], *others], sample)
    return found


def _differences(cell: Classifier, others: list[Classifier], name: str) -> Iterator[Difference]:
    """Yield DeLong's paired test against each other cell that was scored on the same rows."""
    if not others or not (file := cell.file(deviations_file(name))):
        return
    import numpy as np

    from gridrun.survey.variance import critical_value, two_sided_p

    own = np.load(file).astype(np.float64)
    sample = next(sample for sample in cell.details.samples if sample.sample == name)
    for other in others:
        keys = {its.rows_key for its in other.details.samples if its.sample == name}
        if keys == {sample.rows_key} and (file := other.file(deviations_file(name))):
            gap = (cell.value("auc", name) or 0.0) - (other.value("auc", name) or 0.0)
            se = float(np.linalg.norm(own - np.load(file)))
            margin = critical_value(sample.df) * se
            p = two_sided_p(gap / se, sample.df) if se else float(gap == 0)
            figures = gap, gap - margin, gap + margin, p
            yield Difference(cell.dataset, name, cell.name, other.name, *figures)
