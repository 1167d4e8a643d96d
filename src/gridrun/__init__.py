"""A declarative experiment-grid runner for survey and exam data."""

from typing import TYPE_CHECKING, Any

from gridrun.core.errors import GridrunError

if TYPE_CHECKING:
    from gridrun.api import Sweep, load, sweep

__all__ = ["GridrunError", "Sweep", "load", "sweep"]


def __getattr__(name: str) -> Any:
    # The interface imports pandas and Hydra, which most commands can do without.
    if name not in __all__:
        raise AttributeError(f"module 'gridrun' has no attribute {name!r}")
    from gridrun import api

    return getattr(api, name)
