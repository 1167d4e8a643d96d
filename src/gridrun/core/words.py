"""Numbers and lists in sentences."""

import math
from collections.abc import Iterable, Sequence

# Those that the calculator speaks.
LANGUAGES = ("en", "es", "pt")


def counted(number: int, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {plural(number, noun)}"


def plural(number: int, noun: str) -> str:
    return noun if number == 1 else f"{noun}s"


def first_few(texts: Sequence[str], most: int) -> str:
    """List some texts, and count the rest.

    >>> first_few("abc", 2)
    'a, b and 1 more'
    """
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def listed(texts: Iterable[str], most: int = 6) -> str:
    """Quote a few texts for a message."""
    return first_few([f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"' for text in texts], most)


def readable_step(span: float) -> float:
    """Return how many units of a quantity an odds ratio should be for, given its range.

    For each euro of income, it would read 1.00 however much income matters.

    >>> readable_step(80), readable_step(600), readable_step(250_000)
    (1.0, 10.0, 10000.0)
    """
    return 10.0 ** (math.floor(math.log10(span)) - 1) if span > 100 else 1.0


def per_step(step: float) -> str:
    return "per unit" if step == 1 else f"per {step:,.0f} units"
