"""The one rule for who is flagged, which the results, `predict` and the calculator all use."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit

from gridrun.classification.evaluation.ranked import RankedScores
from gridrun.core.errors import require

_RULE = re.compile(r"(?:(top|recall)\s*:\s*)?(\d*\.?\d+)\s*(%?)")
# In log odds: a score that equals the cut-off but for its last digits is flagged.
_SLACK = 1e-8


def is_flagged(log_odds: Any, cutoff: float) -> Any:
    """Mark the population log odds whose probability is at least the cut-off."""
    return log_odds >= logit(cutoff) - _SLACK


@dataclass(frozen=True)
class Threshold:
    """What `threshold=` asks for."""

    rule: Literal["prevalence", "probability", "top", "recall"]
    share: float = np.nan

    @classmethod
    def parse(cls, value: object) -> "Threshold":
        if value == "prevalence":
            return cls("prevalence")
        found = _RULE.fullmatch(str(value).strip())
        share = float(found[2]) / (100 if found[3] else 1) if found else np.nan
        rule: Any = found and (found[1] or "probability")
        holds = 0 < share < 1 or (share == 1 and rule == "recall")
        require(holds, "threshold", value, "prevalence, or like 0.3, top:15% or recall:0.8")
        return cls(rule, share)

    def cutoff(self, ranking: RankedScores) -> float:
        """Return the least probability that `top` or `recall` flags in a population.

        Equal scores go together, so `top` flags at most its share, but for the very highest
        score, and `recall` finds at least its share.
        """
        counted = ranking.positives + (ranking.negatives if self.rule == "top" else 0)
        reached = (counted[::-1].cumsum() / counted.sum()).round(12)
        if self.rule == "top":
            flagged = max(1, int(np.searchsorted(reached, self.share, "right")))
        else:
            flagged = int(np.searchsorted(reached, self.share)) + 1
        # Half-way to the next score, so that it is no one person's.
        falling = np.append(expit(ranking.scores[::-1]), 0.0)
        return float(falling[flagged - 1 : flagged + 1].mean())
