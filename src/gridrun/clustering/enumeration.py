"""The number of classes that a mixture's fit statistics point to."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

# Past the elbow, a further class gains under this share of the most that any gained.
ELBOW = 0.25
# The usual least for a class's share, and for the entropy of classes that can be told apart.
SMALLEST_CLASS, LEAST_ENTROPY = 0.05, 0.6


def classes_by_fit(by_k: Mapping[int, Mapping[str, Any]]) -> tuple[int, Literal["bic", "elbow"]]:
    """Return the k of the lowest BIC, or if BIC falls to the last, that of its elbow.

    >>> classes_by_fit({1: {"bic": 900}, 2: {"bic": 700}, 3: {"bic": 720}})
    (2, 'bic')
    >>> classes_by_fit({1: {"bic": 900}, 2: {"bic": 700}, 3: {"bic": 600}, 4: {"bic": 590}})
    (3, 'elbow')
    """
    ks = sorted(by_k)
    if (lowest := min(ks, key=lambda k: by_k[k]["bic"])) != ks[-1] or len(ks) == 1:
        return lowest, "bic"
    gains = {k: (by_k[less]["bic"] - by_k[k]["bic"]) / (k - less) for less, k in pairwise(ks)}
    elbow = max(k for k, gain in gains.items() if gain >= ELBOW * max(gains.values()))
    usable = (
        k
        for k in ks
        if 1 < k <= elbow
        and (by_k[k].get("smallest_share") or 1) >= SMALLEST_CLASS
        and (by_k[k].get("entropy") or 1) >= LEAST_ENTROPY
    )
    return max(usable, default=elbow), "elbow"
