"""`gridrun init`: a dataset's YAML as the loader would guess it, for the user to correct."""

import json
import re
from os import PathLike, fspath
from pathlib import Path

import pandas as pd

from gridrun.core.plain import grouped
from gridrun.core.words import counted
from gridrun.data.columns.quantities import StrayText
from gridrun.data.inference.no_answer import Mark
from gridrun.data.load import Dataset, load_dataset
from gridrun.data.spec import DatasetSpec

_MOST_SHOWN = 15
_FURTHER_KEYS = """
# Further keys, all optional:
# features: ["Q*"]                           # what to cluster on or predict from (default: all)
# keep: {COLUMN: value, OTHER: {min: 8}}     # the rows to use
# describe: [COLUMN]                         # shown in profiles, never a feature
# adjust: [SEX]                              # held constant in differences between clusters
# design: {weight: WT, psu: SCHOOL}          # how the rows were sampled
# plausible: {math: "PV*MATH"}               # one name for a set of plausible values
# scales: {support: "Q7_*"}                  # items that measure one thing
# reverse: [Q7_4]                            # items worded the other way round
# derive: {score: {mean: [MATH, READING]}}   # also sum, ratio and recode
# missing: {max_row_share: 0.1, fill: draw}  # or mode, zero, level, drop
# target: COLUMN                             # what classifiers predict
# title: Our survey                          # what the report calls the data
"""


def dataset_yaml(path: str | PathLike[str]) -> str:
    """Return a commented config that gives the same table as the file alone does."""
    dataset, marks, mixed = _load(fspath(path))
    table, summary = dataset.table, dataset.summary
    ids = [name for name in table.ids if name in {each.name for each in summary.left_out}]
    lines = [
        f"# {_one_line(summary.files[0])}: {counted(len(table.frame), 'row')}",
        f"path: {_quoted(fspath(path))}",
        "",
        "# Answers that mean no answer. Empty cells always do.",
        *_na(marks, dataset.marks),
        "",
        "# Written beside each row's result, and never shared.",
        f"id: {_list(ids)}",
    ]
    if dataset.multiple:
        lines += ["", "# Questions that allow several answers. Each weighs as one.", "multiple:"]
        lines += [f"  - {_list(question.columns)}" for question in dataset.multiple]
    left_out = [each for each in summary.left_out if each.name not in ids]
    if left_out:
        lines += ["", "# Left out. To use one, move it to nominal or numeric.", "exclude:"]
        lines += [f"  - {_quoted(each.name)}  # {each.reason}" for each in left_out]
    return "\n".join([*lines, *_kinds(dataset, mixed), _FURTHER_KEYS])


def _na(everywhere: list[str], marks: list[Mark]) -> list[str]:
    lines = [f'  "*": {_list(everywhere)}'] if everywhere else []
    for own in grouped((mark for mark in marks if mark.why != "doubtful"), lambda m: m.column):
        labels = ", ".join(mark.label for mark in own if mark.label != mark.value)
        entry = f"  {_quoted(own[0].column)}: {_list([mark.value for mark in own])}"
        lines.append(f"{entry}  # {_one_line(labels)}" if labels else entry)
    return ["na:", *lines] if len(lines) > bool(everywhere) else [f"na: {_list(everywhere)}"]


def _load(path: str) -> tuple[Dataset, list[str], list[str]]:
    """Load the file, putting text among numbers where the user will see it and can judge."""
    marks: list[str] = []
    mixed: list[str] = []
    while True:
        config = {"path": path, "na": marks, "nominal": mixed}
        try:
            spec = DatasetSpec.from_config(config, Path(path).name)
            return load_dataset(spec, False), marks, mixed
        except StrayText as stray:
            signs = [text for text in stray.texts if not any(map(str.isalnum, text))]
            if signs and signs[0] not in marks:
                marks += signs
            elif stray.column not in mixed and stray.distinct <= _MOST_SHOWN:
                mixed.append(stray.column)
            else:
                raise


def _kinds(dataset: Dataset, mixed: list[str]) -> list[str]:
    table = dataset.table
    kinds = {each.name: each.kind for each in dataset.summary.columns}
    nominal, numeric, ordinal, unordered = [], [], [], []
    options = {name for question in dataset.multiple for name in question.features}
    for name in (name for name in table.features if name not in options):
        values, entry = table.frame[name], _quoted(name)
        question = f"  # {_one_line(table.questions[name])}" if name in table.questions else ""
        if kinds[name] == "numeric":
            numeric.append(f"  - {entry}  # {_span(values)}{question.replace('  #', ';', 1)}")
            continue
        levels = [str(level) for level in values.cat.categories]
        # YAML allows a long key only in its explicit form.
        key = entry if len(entry) < 1000 else None
        if kinds[name] == "ordinal" and key:
            ordinal.append(f"  {key}: {_list(levels)}{question}")
        elif name in mixed:
            nominal.append(f"  - {entry}  # numbers and text: {_list(levels)}")
        elif key and len(levels) <= _MOST_SHOWN and not any("(write-in" in each for each in levels):
            unordered.append(f"  # {key}: {_list(levels)}{question}")
        else:
            shown = [level for level in levels if "(write-in" not in level][:_MOST_SHOWN]
            unordered.append(f"  # {entry} has {len(levels)} answers, such as {_list(shown)}")
    return [
        "",
        "# Answers that have an order, lowest first. The lines that are commented out are nominal",
        "# for now, and in alphabetical order: put a line's answers in order, then uncomment it.",
        "ordinal:",
        *ordinal,
        *unordered,
        "",
        "# Quantities. Move a column to nominal if its numbers are codes for categories.",
        "numeric:",
        *numeric,
        "",
        "# Categories with no order. Text is nominal without being listed.",
        "nominal:",
        *nominal,
    ]


def _span(values: "pd.Series[float]") -> str:
    return f"{values.min():g} to {values.max():g}, {counted(values.nunique(), 'value')}"


def _quoted(text: str) -> str:
    # OmegaConf takes ${...} for a reference to another key, unless a backslash comes first.
    return json.dumps(re.sub(r"(\\*)\$\{", r"\1\1\\${", text), ensure_ascii=False)


def _list(texts: list[str]) -> str:
    return f"[{', '.join(map(_quoted, texts))}]"


def _one_line(text: str) -> str:
    return " ".join(text.split())
