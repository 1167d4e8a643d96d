"""Decide from the first file's rows what each column is: its role, its kind and its levels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gridrun.core.arrays import Flags
from gridrun.core.errors import DataError, suggest
from gridrun.core.words import counted, listed
from gridrun.data.columns.quantities import without_gap_marks
from gridrun.data.columns.raw import RawColumn, RawColumns
from gridrun.data.inference import kinds
from gridrun.data.inference.design import is_named_plausible, is_weight
from gridrun.data.inference.groups import repeated_id
from gridrun.data.inference.no_answer import Mark, blank_no_answers, marked_by_the_file
from gridrun.data.inference.ratings import rating_ends
from gridrun.data.inference.screen import (
    CONSTANT,
    DESIGN,
    EMPTY,
    ID,
    PLAUSIBLE_VALUE,
    Finding,
    screen,
    write_ins,
)
from gridrun.data.inference.tick_boxes import Multiple, questions_with_several_answers
from gridrun.data.readers.header import is_unnamed
from gridrun.data.spec.columns import ColumnPlan
from gridrun.data.summary import REASONS, LeftOut, Log
from gridrun.data.table import Target
from gridrun.data.text import answer_key
from gridrun.data.transform.derive import add_derived, behind


class Roles:
    """Fills in what a plan leaves to the data."""

    def __init__(self, plan: ColumnPlan, features_stated: bool, log: Log) -> None:
        self.plan, self.features_stated, self.log = plan, features_stated, log
        self.ids = list(plan.ids)
        self.features: list[str] = []
        self.describe: list[str] = []
        self.adjust: list[str] = []
        self.target: Target | None = None
        self.left_out = dict(plan.left_out)
        self.typings: dict[str, kinds.Typing] = {}
        self.columns: RawColumns = {}
        self.derivations, self.weights = dict(plan.derive), dict(plan.weights)
        # What was taken for no answer, and the columns in which that was looked for.
        self.marks: list[Mark] = []
        self.searched: list[str] = []
        self.multiple: list[Multiple] = []
        self._findings: dict[str, Finding | None] = {}

    @property
    def typed(self) -> list[str]:
        """The table's columns, but for its ids."""
        target = [self.target.column] if self.target else []
        by = filter(None, [self.plan.by])
        return list(dict.fromkeys([*self.features, *self.describe, *self.adjust, *target, *by]))

    def derive(self, columns: RawColumns, needed: set[str], positive: str | None) -> None:
        """Make gaps of what stands for no answer, and add the derived columns that are needed."""
        self.columns, plan = columns, self.plan
        rules = {name: rule for name, rule in plan.derive.items() if name in needed}
        # A recode says what each value means, as a stated kind does.
        recoded = (
            name for rule in rules.values() if rule.operation == "recode" for name in rule.inputs
        )
        as_stated = {*plan.stated, *plan.ids, *plan.likely_ids, *recoded}
        others = [*plan.background, *plan.plausible_values, *filter(None, [plan.target])]
        wanted = behind([*plan.candidates, *others], rules)
        self.searched = [name for name in wanted if name in columns and name not in as_stated]
        self.marks = [
            m for name in wanted if name in columns for m in marked_by_the_file(columns[name])
        ]
        self.marks += blank_no_answers(columns, self.searched, positive and answer_key(positive))
        add_derived(columns, rules, self.typing)

    def settle(self, columns: RawColumns, target: Mapping[str, Any] | None) -> None:
        """Screen the candidates, and type those that stay."""
        self.columns = columns
        plan = self.plan
        for name in plan.likely_ids:
            if (finding := screen(columns[name])) and finding.is_id:
                self.ids.append(name)
        made = self._several_answers()
        self.features = [new for name in plan.candidates for new in self._kept(name, made)]
        made |= {plan.target: [plan.target]} if plan.target else {}
        self.describe = [new for name in plan.describe for new in self._kept(name, made)]
        self.adjust = [new for name in plan.adjust for new in self._kept(name, made)]
        if not self.features:
            reasons = [f"{name}: {REASONS.get(why, why)}" for name, why in self.left_out.items()]
            raise DataError(
                f"{plan.header.file} has no column left to use as a feature"
                f"{f' ({listed(reasons)})' if reasons else ''}. Name some in dataset.features. If "
                "its columns were not told apart, set dataset.read.sep."
            )
        if plan.by:
            self.typings[plan.by] = kinds.learn(columns[plan.by], kinds.Stated("nominal"))
        for name in [*self.features, *self.describe, *self.adjust]:
            self.typing(name)
        self._hide_write_ins()
        if plan.target and target:
            self.target = self._target(plan.target, target)

    def typing(self, name: str) -> kinds.Typing:
        if name not in self.typings:
            column, stated = self._cleaned(name), self.plan.stated.get(name, kinds.Stated())
            scale = self.plan.scale_of(name)
            if not stated.kind and (scale or name in self.plan.reverse or self._is_summed(name)):
                # To add or reverse answers is to say that their codes are in order.
                stated = kinds.Stated("ordinal") if kinds.fully_labelled(column) else stated
            typing = kinds.learn(column, stated)
            if name in self.plan.reverse:
                others = [self.columns[item] for item in scale if item in self.columns]
                if not scale and typing.kind == "numeric":
                    others = self._rated_alike(column)
                typing = kinds.reversed_item(typing, column, others)
            self.typings[name] = typing
        return self.typings[name]

    def groups(self) -> tuple[dict[str, str], str | None]:
        """Return the columns that rows can be grouped by, and the id that repeats, if one does."""
        plan = self.plan
        taken = (*self.ids, *self.features, plan.target, plan.by)
        named = (name for name in plan.named_ids if name not in taken)
        others = [name for name in named if (own := screen(self.columns[name])) and own.is_id]
        others += [name for name, why in self.left_out.items() if why == ID.why]
        repeated = repeated_id([*self.ids, *others], self.columns)
        return plan.groups | ({repeated: repeated} if repeated else {}), repeated

    def likely_weights(self) -> list[str]:
        """The columns that were left out for looking like a sampling weight."""
        left_out = (name for name, why in self.left_out.items() if why == DESIGN.why)
        return [name for name in left_out if name in self.columns and is_weight(self.columns[name])]

    def gaps(self, name: str) -> Flags:
        """Mark the rows in which a typed column has no answer."""
        return np.asarray(pd.isna(self.typings[name].apply(self.columns[name])))

    def _kept(self, name: str, made: Mapping[str, list[str]]) -> list[str]:
        return made[name] if name in made else [name] if self._stays(name) else []

    def _several_answers(self) -> dict[str, list[str]]:
        """Type the questions that allow several answers, and return what each column becomes."""
        made: dict[str, list[str]] = {}
        self.multiple = questions_with_several_answers(self.plan, self.columns)
        for question in self.multiple:
            first, features, weight = question.columns[0], question.features, 1.0
            if question.options:
                self.derivations |= question.options
                add_derived(self.columns, question.options, self.typing)
                made[first], weight = features, self.plan.weights.get(first, 1.0)
            else:
                made |= {name: [name] for name in question.blank_for_no}
            if question.repeated_in:
                self.left_out[question.repeated_in], made[question.repeated_in] = "listed_boxes", []
            self.typings |= dict.fromkeys(question.blank_for_no, kinds.BOX)
            self.weights = dict.fromkeys(features, weight / len(features)) | self.weights
        return made

    def _rated_alike(self, item: RawColumn) -> list[RawColumn]:
        """Stand in for the scale of a reversed item that is in none, and say what was assumed."""
        names = (name for name in self.plan.candidates if name != item.name)
        alike = kinds.rated_alike(
            item, [self.columns[name] for name in names if name in self.columns]
        )
        if ends := rating_ends((alike[0] if alike else item).numbers):
            self.log.notes.append(
                f'"{item.name}" is reversed as a rating from {ends[0]:g} to {ends[1]:g}. '
                "dataset.ordinal can state its levels."
            )
        return alike

    def _target(self, name: str, fields: Mapping[str, Any]) -> Target:
        """Type the target's column, and settle which answer counts as yes."""
        column = self._cleaned(name)
        if "quantile" in fields or "threshold" in fields:
            mirror = self.typing(name).mirror if name in self.plan.reverse else None
            if not column.has_mostly_numbers:
                raise DataError(
                    f"{column.title} is no score, so dataset.target cannot cut it at a quantile or "
                    "a threshold. Name the answer that counts as yes with dataset.positive."
                )
            self.typings[name] = kinds.Typing("numeric", mirror=mirror)
            return Target(**{**fields, "column": name})
        self.typings[name] = kinds.learn(column, kinds.Stated("nominal"))
        return Target(name, self._positive(column, fields.get("positive")))

    def _positive(self, column: RawColumn, stated: str | None) -> str:
        levels = self.typings[column.name].levels
        if len(levels) < 2:
            raise DataError(
                f"{column.title} has {f'only {listed(levels)}' if levels else 'no values'}, so "
                "there is nothing to predict. Choose another dataset.target, or keep more rows."
            )
        if stated is not None:
            if (positive := kinds.level_named(column, stated)) not in levels:
                hint = suggest(stated, levels) or f" It has {listed(levels)}."
                raise DataError(
                    f'{column.title} has no answer "{stated}" (dataset.positive).{hint}'
                )
            return positive
        if len(levels) > 2:
            raise DataError(
                f"{column.title} has {len(levels):,} values ({listed(levels)}), and a target needs "
                "two. Name the one that counts as yes with dataset.positive=VALUE, or cut a score "
                "with dataset.target.quantile=0.75 or dataset.target.threshold=NUMBER."
            )
        positive = kinds.yes_among(levels) or levels[1]
        self.log.notes.append(
            f'The outcome is "{positive}" in {column.name}. dataset.positive picks the other.'
        )
        return positive

    def _is_vouched(self, name: str) -> bool:
        """Say whether the config accounts for every value of a column."""
        rule = self.plan.derive.get(name)
        return name in self.plan.vouched or (rule is not None and rule.operation != "copy")

    def _is_summed(self, name: str) -> bool:
        rules = self.plan.derive.values()
        return any(name in rule.inputs and rule.computes for rule in rules)

    def _cleaned(self, name: str) -> RawColumn:
        stated = self.plan.stated.get(name, kinds.Stated())
        as_it_is = stated.kind == "nominal" or bool(stated.kind == "ordinal" and stated.levels)
        return self.columns[name] if as_it_is else without_gap_marks(self.columns[name])

    def _stays(self, name: str) -> bool:
        plan, column = self.plan, self._cleaned(name)
        vouched = self._is_vouched(name)
        finding = None if vouched and len(column.values) else self._finding(name)
        if finding is None or self._overrules(name, column, finding):
            return True
        if finding != EMPTY or not is_unnamed(name):
            self.left_out[name] = finding.why
        if finding.is_id and not plan.ids:
            self.ids.append(name)
        return False

    def _finding(self, name: str) -> Finding | None:
        if name not in self._findings:
            self._findings[name] = screen(self._cleaned(name))
        return self._findings[name]

    def _is_meant(self, name: str, finding: Finding) -> bool:
        """Say whether a glob asks for weights or plausible values, by matching nothing else."""
        plan = self.plan
        if name in plan.background:
            return True
        sources = behind([plan.target] if plan.target else [], plan.derive)
        if finding == PLAUSIBLE_VALUE and any(map(is_named_plausible, sources)):
            return False
        globs = ([other for other in own if other in self.columns] for own in plan.globbed)
        return any(name in own and {*map(self._finding, own)} == {finding} for own in globs)

    def _overrules(self, name: str, column: RawColumn, finding: Finding) -> bool:
        """Say whether the config asks for a column that would be left out by default."""
        if name not in self.plan.chosen:
            if finding in (DESIGN, PLAUSIBLE_VALUE):
                return self._is_meant(name, finding)
            return finding == CONSTANT and self.features_stated and len(column.codes) > 1
        if finding.personal and not column.has_mostly_numbers:
            raise DataError(
                f"{column.title} is named in dataset.features or dataset.describe, but is taken "
                f"for personal data ({LeftOut(name, finding.why).reason}), and its values would "
                "show in tables meant for sharing. Leave it out, or list it in dataset.nominal if "
                "they are categories."
            )
        return True

    def _hide_write_ins(self) -> None:
        text = [name for name, typing in self.typings.items() if typing.kind == "nominal"]
        text = [name for name in text if not self.typings[name].is_box]
        for name, own_words in write_ins(self.columns[name] for name in text).items():
            if own_words and not self._is_vouched(name):
                typing = self.typings[name]
                levels = [level for level in typing.levels if level not in own_words]
                levels += sorted(set(map(kinds.write_in, own_words)))
                self.typings[name] = replace(typing, levels=levels)
                self.log.notes.append(
                    f'"{name}" has {counted(len(own_words), "answer")} that one person alone gave '
                    "in words, shown as (write-in …). dataset.nominal would show the words."
                )
