"""How far two runs of a cell put the same people together, for `gridrun diff`."""

from collections import Counter

from gridrun.store.folder import Record, read_table


def label_agreement(before: Record, after: Record) -> float | None:
    """Return the adjusted Rand index over the rows that two runs of a cell both clustered."""
    import numpy as np

    from gridrun.clustering.compare import adjusted_rand

    first, second = _labels_by_id(before), _labels_by_id(after)
    shared = [row for row in first if row in second]
    if len(shared) < 2:
        return None
    return adjusted_rand(*(np.array([labels[row] for row in shared]) for labels in (first, second)))


def _labels_by_id(cell: Record) -> dict[tuple[object, ...], int]:
    """Key each label by its row's ids, and by how often those ids came before."""
    if not (file := cell.file("labels.csv")):
        return {}
    header, *lines = read_table(file, "cluster")
    position = header.index("cluster")
    seen: Counter[tuple[str, ...]] = Counter()
    labels: dict[tuple[object, ...], int] = {}
    for line in lines:
        seen[ids := tuple(line[:position])] += 1
        if line[position].isdigit():
            labels[*ids, seen[ids]] = int(line[position])
    return labels
