"""What loading did, in words that are fit for sharing: counts and column names, never answers."""

from dataclasses import dataclass, field

from gridrun.core.cell import Json


@dataclass
class Log:
    """The rows left after each step, and what the user should know."""

    steps: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def step(self, name: str, rows: int) -> None:
        """Record the rows left after a step."""
        self.steps.append({"step": name, "rows": int(rows)})
