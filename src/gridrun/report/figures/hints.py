"""Types for annotations, without importing matplotlib, which a cached figure does not need."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gridrun.report.figures.sheet import Sheet
else:
    Axes = Sheet = Any

__all__ = ["Axes", "Sheet"]
