"""The works that the methods cite."""

import re
from pathlib import Path

import yaml


def references_in(text: str) -> list[str]:
    """Return the references of the citations in a text: "(Ward, 1963)" or "Ward (1963)"."""
    works: dict[str, str] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    plain = re.sub(r" \((\d{4})\)", r", \1", text)
    return sorted(reference for citation, reference in works.items() if citation in plain)
