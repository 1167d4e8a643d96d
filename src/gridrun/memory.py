"""The check made before any large allocation."""

import psutil

from gridrun.errors import DataError


def in_words(size: float) -> str:
    """Return a number of bytes as people write it.

    >>> in_words(21e9), in_words(3.4e6)
    ('21.0 GB', '3 MB')
    """
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def require_memory(size: float, purpose: str, way_out: str) -> None:
    """Refuse work that needs more memory than the machine has free."""
    # The free amount stays out of the message, which must not differ between runs.
    if size > psutil.virtual_memory().available:
        raise DataError(f"{purpose} needs {in_words(size)} of memory, more than is free. {way_out}")
