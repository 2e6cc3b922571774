"""Train/test splits, and the warnings for those in which test rows may have leaked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, check_cv

from rules.benchmark.inputs.candidates import make_unique_name
from rules.benchmark.inputs.dataset import Dataset, Subset, resolve_column
from rules.benchmark.inputs.leakage import (
    describe_tuning,
    find_edited_copies,
    find_seen_test_rows,
    hash_units,
)
from rules.data.columns import Columns
from rules.data.row_hash import hash_rows
from rules.drawing import Drawing
from rules.errors import DataError, RulesError
from rules.model.split import Split
from rules.model.split_planning import list_feature_columns
from rules.model.split_verification import Verification
from rules.model.unseen_rows import find_unseen_rows
from rules.utils.array_types import BoolArray, IndexArray, UInt64Array

_MAX_DESIGN_EFFECT = 1.02  # up to this variance ratio, ignoring copies narrows an interval by 1%
_KNOWN_LABEL_FOLD_COUNT = 5
_BIAS_WARNING = "The drawing's score is not a fair test, and is probably too good."


@dataclass(frozen=True)
class Fold:
    train: Subset
    test: Subset


@dataclass(frozen=True)
class EvaluationPlan:
    """The folds of a benchmark, with `method` as their description in the report.

    `test_groups` has the group code of each test row, in fold order, if rows are grouped.
    `warnings` gives the reasons why test rows may have leaked into the rules, and
    `notes` says which rows were left out to prevent that.
    """

    folds: list[Fold]
    method: str
    test_groups: IndexArray | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class EvaluationPlanner:
    """`group` and `time` are each a column name, one value per row of `dataset`, or None."""

    dataset: Dataset
    rows: Subset
    drawings: Sequence[Drawing]
    group: Any
    time: Any
    seed: int

    def plan_holdout(self) -> EvaluationPlan:
        """Test on the first drawing's unseen rows or, if those are unusable, on a new split."""
        if not self.drawings:
            warning = (
                "No rows were sealed while these rules were made, so this is not a fair test if "
                "they were tuned on this table. Pass a separate test table for one that is."
            )
        elif (unseen := self._find_unseen_rows(self.drawings[0])) is None:
            warning = (
                f"The drawing has no sealed split, so every row may have been seen. {_BIAS_WARNING}"
            )
        elif unseen.mismatch:
            warning = f"{unseen.mismatch} {_BIAS_WARNING}"
        elif defect := self._find_defect(unseen.is_holdout, unseen.is_verified):
            warning = f"{defect}, so the rows were split afresh. {_BIAS_WARNING}"
        else:
            return self._plan_drawing_holdout(unseen)
        return replace(self._plan_new_holdout(), warnings=[warning])

    def plan_cross_validation(self, cv: Any, *, stratify: bool) -> EvaluationPlan:
        groups = self._encode_groups()
        if self.time is not None:
            raise RulesError(
                "Pass `cv` or `time`, not both. For chronological folds, sort the rows and pass "
                "TimeSeriesSplit."
            )
        if isinstance(cv, int):
            cv = _create_splitter(cv, self.seed, stratify=stratify, grouped=groups is not None)
        folds, test_indices = self._build_folds(cv, groups)
        # A row that is tested in several folds is resampled as one group.
        row_groups = test_indices if len(np.unique(test_indices)) < len(test_indices) else None
        warning = (
            f"Cross-validation scores a drawing on the rows that it was drawn on. {_BIAS_WARNING}"
            if self.drawings
            else "Cross-validation refits the models but not the person who wrote the rules, so "
            "this is not a fair test if they were tuned on this table."
        )
        test_groups = row_groups if groups is None else groups[test_indices]
        method = f"in {len(folds)} cross-validation folds"
        return EvaluationPlan(folds, method, test_groups, [warning])

    def plan_known_labels(self, *, stratify: bool) -> EvaluationPlan:
        """Test on every row, for drawings made without labels. Models are cross-validated."""
        if self.time is not None:
            raise RulesError("With `test`, `time` must be unset.")
        groups = self._encode_groups()
        if groups is None:
            groups = _encode_clusters(hash_units(Columns(self.rows.X)))
        splitter = _create_splitter(
            _KNOWN_LABEL_FOLD_COUNT,
            self.seed,
            stratify=stratify
            and pd.Series(self.rows.y).value_counts().min() >= _KNOWN_LABEL_FOLD_COUNT,
            grouped=groups is not None,
        )
        folds, test_indices = self._build_folds(splitter, groups)
        note = (
            "The drawing was made without labels, so it is scored on every row of the test table. "
            f"The learned models need labels, and are cross-validated on it in {len(folds)} folds."
        )
        test_groups = None if groups is None else groups[test_indices]
        return EvaluationPlan(folds, "in a table of known labels", test_groups, notes=[note])

    def plan_test_table(self, test: Dataset, test_rows: Subset) -> EvaluationPlan:
        """Train on all of `rows`, and test on `test_rows`, the usable rows of `test`."""
        if not isinstance(self.group, str | None) or self.time is not None:
            raise RulesError("With `test`, `group` must be a column name and `time` must be unset.")
        is_seen, warnings = find_seen_test_rows(self.drawings, self.dataset, test)
        is_seen, notes = is_seen[test_rows.source_indices], []
        if is_seen.all():
            warnings.append(
                f"All {len(test_rows):,} test rows are also training rows, or were shown while "
                "drawing, so this is not a fair test."
            )
        elif is_seen.any():
            test_rows = test_rows.select_rows(np.flatnonzero(~is_seen))
            notes.append(
                f"Test rows left out because they are also training rows, or were shown while "
                f"drawing: {is_seen.sum():,}."
            )
        if self.group is None:
            test_groups = _encode_clusters(hash_units(Columns(test_rows.X)))
        else:
            train_hashes = self._select_usable(hash_rows(self.dataset.columns, [self.group]))
            test_hashes = hash_rows(test.columns, [self.group])[test_rows.source_indices]
            test_groups = pd.factorize(test_hashes)[0]
            if shared_count := len(np.intersect1d(train_hashes, test_hashes)):
                warnings.append(
                    f"{shared_count:,} groups are in both tables, so this is not a fair test."
                )
        folds = [Fold(self.rows, test_rows)]
        return EvaluationPlan(folds, "in a separate test table", test_groups, warnings, notes)

    def _build_folds(self, cv: Any, groups: IndexArray | None) -> tuple[list[Fold], IndexArray]:
        """Return the folds of `cv`, and the indices of their test rows in fold order."""
        try:
            splitter = check_cv(cv)
            splitter_groups = groups if "Group" in type(splitter).__name__ else None
            splits = list(splitter.split(self.rows.X, self.rows.y, splitter_groups))
        except ValueError as error:
            raise DataError(f"The rows cannot be cross-validated: {error}") from None
        if groups is not None and any(
            np.isin(groups[test], groups[train]).any() for train, test in splits
        ):
            raise DataError(
                f"`cv` ({type(splitter).__name__}) puts a group on both sides of a split. "
                "Use a group splitter such as GroupKFold."
            )
        folds = [Fold(*map(self.rows.select_rows, indices)) for indices in splits]
        return folds, np.concatenate([test for _, test in splits])

    def _select_usable(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(values[self.rows.source_indices])

    def _find_unseen_rows(self, drawing: Drawing) -> Verification | None:
        """Return the verification of `drawing`, with masks over the usable rows."""
        data = self.dataset.columns
        unseen = find_unseen_rows(drawing, data, self.dataset.target)
        if unseen is None:
            return None
        is_holdout, is_unseen, unit_hashes, mismatch = unseen
        if is_unseen.any() and (is_holdout != is_unseen).any():  # the table may have been edited
            columns = list_feature_columns(data, *self.dataset.target_columns)
            is_unseen = is_unseen & ~find_edited_copies(data, columns, is_unseen, ~is_holdout)
        is_holdout, is_unseen = self._select_usable(is_holdout), self._select_usable(is_unseen)
        return Verification(is_holdout, is_unseen, self._select_usable(unit_hashes), mismatch)

    def _encode_groups(self) -> IndexArray | None:
        if self.group is None:
            return None
        column = resolve_column(self.dataset.columns, self.group, "group")
        return self._select_usable(column.factorize(use_na_sentinel=False)[0])

    def _find_defect(self, holdout_mask: BoolArray, unseen_mask: BoolArray) -> str | None:
        """Return the reason why `holdout_mask` cannot be used, if there is one."""
        if holdout_mask.all() or not holdout_mask.any():
            return f"{'Every' if holdout_mask.any() else 'No'} row with a target is sealed"
        if not unseen_mask.any():
            return "No sealed row is known to be unseen"
        groups = self._encode_groups()
        if groups is not None and np.isin(groups[holdout_mask], groups[~holdout_mask]).any():
            return "The drawing's split has groups on both sides"
        if self.time is not None:
            columns = Columns({"time": resolve_column(self.dataset.columns, self.time, "time")})
            is_numeric = columns.get_series("time").dtype.kind in "fiu"
            times = self._select_usable(
                columns.read_numbers("time") if is_numeric else columns.read_dates("time")
            )
            if not times[holdout_mask].min() > np.fmax.reduce(times[~holdout_mask]):
                return "The drawing's sealed rows are not the latest"
        return None

    def _plan_drawing_holdout(self, unseen: Verification) -> EvaluationPlan:
        drawing, *others = self.drawings
        suffix = _describe_key(drawing.split)
        warnings = [describe_tuning(drawing) for drawing in self.drawings if drawing.is_tuned]
        for other in map(self._find_unseen_rows, others):
            if other is None or not other.is_verified[unseen.is_verified].all():
                warnings.append(
                    "The drawings do not seal the same rows. The first one's sealed rows are "
                    "scored, so the others' scores are not a fair test."
                )
                break
        notes = []
        if excluded_count := int((unseen.is_holdout & ~unseen.is_verified).sum()):
            notes.append(
                f"Sealed rows left out because they cannot be shown to be unseen: "
                f"{excluded_count:,}. Rows were added or edited, or the split was changed. To "
                "score new rows, pass them as a separate test table."
            )
        plan = self._build_plan(unseen, drawing.split, f"sealed before drawing{suffix}")
        return replace(plan, warnings=warnings, notes=notes)

    def _plan_new_holdout(self) -> EvaluationPlan:
        if self.group is not None and self.time is not None:
            raise RulesError("Pass `group` or `time`, not both.")
        by, argument = ("group", self.group) if self.time is None else ("time", self.time)
        options: dict[str, Any] = {}
        if argument is None:
            features = Columns(self.rows.X)
            table = {name: features.get_series(name).array for name in features.names}
        else:
            options[by] = argument if isinstance(argument, str) else by
            column = resolve_column(self.dataset.columns, argument, by)
            table = {options[by]: column.array[self.rows.source_indices]}
        target = make_unique_name("target", table)
        data = Columns({**table, target: self.rows.y})
        split = Split.plan(data, target=target, seed=self.seed, **options)
        method = f"held out by {by}" if options else "held out at random"
        return self._build_plan(split.verify_rows(data), split, method)

    def _build_plan(self, rows: Verification, split: Split | None, method: str) -> EvaluationPlan:
        train = self.rows.select_rows(np.flatnonzero(~rows.is_holdout))
        test = self.rows.select_rows(np.flatnonzero(rows.is_verified))
        if (groups := self._encode_groups()) is not None:
            return EvaluationPlan([Fold(train, test)], method, groups[rows.is_verified])
        is_by_time = split is not None and split.by == "time"
        units = hash_units(Columns(test.X)) if is_by_time else rows.unit_hashes[rows.is_verified]
        return EvaluationPlan([Fold(train, test)], method, _encode_clusters(units))


def _describe_key(split: Split | None) -> str:
    return f", by {split.by} ({split.columns[0]})" if split and split.by != "values" else ""


def _encode_clusters(unit_hashes: UInt64Array) -> IndexArray | None:
    """Return a code for each row's unit, or None if the rows are as good as independent."""
    codes = pd.factorize(unit_hashes)[0]
    sizes = np.bincount(codes)
    return codes if sizes @ sizes / len(codes) > _MAX_DESIGN_EFFECT else None


def _create_splitter(fold_count: int, seed: int, *, stratify: bool, grouped: bool) -> Any:
    if fold_count < 2:
        raise RulesError(f"`cv` must be at least 2, got {fold_count}.")
    splitter_class = GroupKFold if grouped else StratifiedKFold if stratify else KFold
    return splitter_class(fold_count, shuffle=True, random_state=seed)
