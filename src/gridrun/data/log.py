"""What loading did, in words that are fit for sharing: counts and column names, never answers."""

from dataclasses import dataclass, field

from gridrun.core.result import RowsLeft


@dataclass
class Log:
    """The rows left after each step, and what the user should know."""

    steps: list[RowsLeft] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def step(self, code: str, rows: int, about: str = "") -> None:
        """Record the rows left after a step."""
        self.steps.append(RowsLeft(code, int(rows), about))
