"""Question texts, with the stem that several share said once."""

import re
from collections.abc import Mapping

from gridrun.core.plain import grouped

# Survey tools join a stem and its item with one of these.
_JOINT = re.compile(r"(?<=[?:.…])\s+(?:[-–]\s+)?|\s+[-–]\s+|\s+(?=\[)")
_SHORTEST_STEM = 25


def without_stems(questions: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return each question without the long stem that it shares with others, and each one's stem.

    >>> stem = "How often do you do the following?"
    >>> without_stems({"a": f"{stem} - Read", "b": f"{stem} [Write]", "c": "Age"})[0]
    {'a': '…Read', 'b': '…Write', 'c': 'Age'}
    """
    cuts = [
        (text[: joint.start()], name, text[joint.end() :])
        for name, text in questions.items()
        for joint in _JOINT.finditer(text)
        if joint.start() >= _SHORTEST_STEM and text[joint.end() :].strip()
    ]
    short, stems = dict(questions), {}
    # A longer stem comes later, and so takes the place of a shorter.
    for same in grouped(sorted(cuts, key=lambda cut: len(cut[0])), lambda cut: cut[0]):
        if len({rest for _, _, rest in same}) > 1:
            for stem, name, rest in same:
                rest = re.sub(r"^\[(.*)\]$", r"\1", rest)
                short[name], stems[name] = f"…{rest.lstrip('.… ')}", stem
    return short, stems
