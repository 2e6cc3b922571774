"""A drawing as a classifier."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from rules.errors import RulesError
from rules.estimators.class_alignment import align_labels, encode_classes
from rules.estimators.drawing_base import DrawnEstimator, check_non_negative
from rules.estimators.pattern_cache import PatternCache
from rules.estimators.reliability import (
    Reliability,
    factorize_masks,
    normalize_counts,
    promote_classes,
)
from rules.estimators.table_base import validate_weights
from rules.estimators.unit_check import has_missed_classes
from rules.matching.match import Matches
from rules.matching.votes import CONFLICT, UNCOVERED, Votes
from rules.utils.array_types import BoolArray, FloatArray, IndexArray
from rules.utils.keyword_alias import accept_keyword_alias


class InteractiveClassifier(ClassifierMixin, DrawnEstimator):  # type: ignore[misc]
    """Predicts the label with the most votes, and learns from `y` how to classify undecided rows.

    A conflict resolves to the tied label that is most frequent among the training rows with the
    same tie. An uncovered row gets the drawing's default label, or else the most frequent class
    among the uncovered training rows.

    `predict_proba` estimates from `y` how reliable each combination of regions is, and keeps the
    predicted class the most probable. If `y` was None, it gives each class's fraction of the votes.

    Parameters
    ----------
    drawing : Drawing, or parsed JSON from drawtool or human-learn
    smoothing : float, default=0.001
        Added to the score of every class before normalising, so that no probability is zero.
    refit : bool, default=False
        Whether an unfitted classifier predicts, as if after `fit(X, None)`, instead of raising.
    columns : list of str, optional
        The column names, when `X` is an array.

    Attributes
    ----------
    classes_ : ndarray
        Sorted, typed like `y`, and including the classes that have no region.

    Examples
    --------
    >>> from rules import Axis, Chart, Drawing, Region
    >>> chart = Chart("c1", Axis("degrees"), regions=[Region("r1", "fever", range=(38, None))])
    >>> X, y = {"degrees": [36.6, 37.0, 39.5]}, ["well", "well", "fever"]
    >>> InteractiveClassifier(Drawing(charts=[chart])).fit(X, y).predict({"degrees": [38, 36]})
    array(['fever', 'well'], dtype='<U5')
    """

    @accept_keyword_alias("json_desc", "drawing")
    def __init__(
        self,
        drawing: Any,
        smoothing: float = 0.001,
        refit: bool = False,
        *,
        columns: Sequence[str] | None = None,
    ) -> None:
        self.drawing = drawing
        self.smoothing = smoothing
        self.refit = refit
        self.columns = columns

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn how to classify undecided rows. If `y` is None, the classes are the labels."""
        check_non_negative("smoothing", self.smoothing)
        matches = self._match_training_rows(X)
        if y is None:
            self._check_units(X, matches)
            return self._fit_without_target(matches)
        y = self._validate_target(y, len(matches))
        weights = validate_weights(sample_weight, len(matches))
        observed_classes, y_codes = encode_classes(y)
        observed_counts = matches.count_rows(y_codes, len(observed_classes), weights)

        def compute_contingency() -> tuple[FloatArray, FloatArray]:
            row_counts = observed_counts
            if weights is not None:
                row_counts = matches.count_rows(y_codes, len(observed_classes), weights > 0)
            # A pattern without a label (-1) belongs to the last row of the table.
            has_label = np.equal.outer([*self._label_indices, -1], matches.votes.label)
            return has_label @ row_counts, has_label @ observed_counts

        self._label_indices = self._select_labels(observed_classes)
        all_labels = self.drawing_.classes
        labels = tuple(all_labels[index] for index in self._label_indices)
        self.classes_, self._class_indices = align_labels(
            labels, observed_classes, compute_contingency
        )
        classes_by_label = dict(
            zip(self._label_indices, self.classes_[self._class_indices], strict=True)
        )
        has_missed_rows = has_missed_classes(matches, classes_by_label, y, weights)
        self._check_units(X, matches, has_missed_rows=has_missed_rows)
        class_counts = np.zeros((len(observed_counts), len(self.classes_)))
        class_counts[:, np.searchsorted(self.classes_, observed_classes)] = observed_counts
        self._fit_undecided_rows(matches.votes, class_counts)
        region_labels = matches.votes.region_labels[:, None] == np.arange(len(all_labels))
        self._reliability: Reliability | None = Reliability(
            matches, class_counts, self._sum_by_class(region_labels), self._prior
        )
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        classifier = self._get_fitted(X)
        matches = classifier._match_rows(X)
        scores = classifier._proba_cache.get_table(matches, classifier._estimate_pattern_proba)
        return matches.expand_to_rows(normalize_counts(scores + self.smoothing))

    def predict(self, X: Any) -> NDArray[Any]:
        classifier = self._get_fitted(X)
        matches = classifier._match_rows(X)
        class_indices = classifier._class_cache.get_table(matches, classifier._classify_patterns)
        return matches.expand_to_rows(classifier.classes_[class_indices])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the regions are not fitted to the training data
        return tags

    def _fit_without_target(self, matches: Matches) -> Self:
        """Use the labels of `matches.drawing` as classes, with equal prior probabilities."""
        labels = self.drawing_.classes
        if not labels:
            raise RulesError("The drawing has no labels, so it cannot classify.")
        has_mixed_types = len(set(map(type, labels))) > 1
        self.classes_ = np.array(labels, dtype=object if has_mixed_types else None)
        self._label_indices = list(range(len(labels)))
        self._class_indices = np.arange(len(labels))
        self._fit_undecided_rows(matches.votes, np.zeros((len(matches.inside), len(labels))))
        self._reliability = None
        return self

    def _select_labels(self, observed_classes: NDArray[Any]) -> list[int]:
        """Return the indices, in `drawing_.classes`, of the labels to map to classes."""
        drawing = self.drawing_
        labels = drawing.classes
        used_labels = {drawing.default_label, *(region.label for region in drawing.regions)}
        if used_labels == {None} and drawing.regions:
            raise RulesError("No region of the drawing has a label, so it cannot classify.")
        # An unused label must not become a class, but it determines the ranks of the others.
        is_complete = len(labels) == len(observed_classes) and observed_classes.dtype.kind in "iuf"
        return [index for index, label in enumerate(labels) if is_complete or label in used_labels]

    def _sum_by_class(self, label_counts: NDArray[Any]) -> FloatArray:
        """Convert `label_counts`, with one column per label, to one column per class."""
        class_counts = np.zeros((len(label_counts), len(self.classes_)), order="F")
        indices = zip(self._label_indices, self._class_indices.tolist(), strict=True)
        for label_index, class_index in indices:
            # Accumulated, because labels such as "1" and "true" map to the same class.
            class_counts[:, class_index] += label_counts[:, label_index]
        return class_counts

    def _fit_undecided_rows(self, votes: Votes, class_counts: FloatArray) -> None:
        """Estimate the class distributions of uncovered, unplaceable and tied rows.

        `class_counts` has shape (patterns, classes). Each estimate has a prior of weight 1.
        """
        self._prior = normalize_counts(class_counts.sum(axis=0) + 1e-9)
        has_no_region = self._sum_by_class(votes.sum_by_label(votes.active[None]))[0] == 0
        uncovered_prior = (
            normalize_counts(self._prior * has_no_region) if has_no_region.any() else self._prior
        )
        uncovered_counts = class_counts[(votes.status == UNCOVERED) & ~votes.unplaceable]
        self._uncovered_proba = normalize_counts(uncovered_counts.sum(axis=0) + uncovered_prior)
        # An unplaceable row may belong to any region, so its prior includes every class.
        unplaceable_counts = class_counts[votes.unplaceable]
        self._unplaceable_proba = normalize_counts(unplaceable_counts.sum(axis=0) + self._prior)
        conflict = votes.status == CONFLICT
        tie_codes, tie_keys = factorize_masks(votes.leaders[conflict])
        tie_counts = np.tile(self._prior, (len(tie_keys), 1))
        np.add.at(tie_counts, tie_codes, class_counts[conflict])
        self._counts_by_tie = dict(zip(tie_keys, tie_counts, strict=True))
        self._class_cache, self._proba_cache = PatternCache(), PatternCache()

    def _get_fitted(self, X: Any) -> Self:
        """Return this classifier if it is fitted, or with `refit` a copy fitted without `y`."""
        if hasattr(self, "classes_"):
            return self
        if not self.refit:
            raise NotFittedError(
                "This InteractiveClassifier is not fitted yet. Call `fit`, or use "
                "`Drawing.label` to label rows without a target."
            )
        check_non_negative("smoothing", self.smoothing)
        classifier = copy.copy(self)
        # Not `fit`, whose unit check would make a row's result depend on its batch.
        classifier.drawing_ = self._get_drawing()
        return classifier._fit_without_target(classifier._match_rows(X))

    def _get_unvoted_proba(self, votes: Votes) -> FloatArray:
        """Return for each pattern the class distribution that applies if no region votes on it."""
        return np.where(votes.unplaceable[:, None], self._unplaceable_proba, self._uncovered_proba)

    def _classify_patterns(self, matches: Matches) -> IndexArray:
        """Return for each pattern the index of its predicted class."""
        return np.asarray(self._score_patterns(matches.votes).argmax(axis=1))

    def _estimate_pattern_proba(self, matches: Matches) -> FloatArray:
        """Return each pattern's class probabilities, before smoothing and normalisation."""
        if not self._reliability:
            return self._score_patterns(matches.votes)
        unvoted = self._get_unvoted_proba(matches.votes)
        probabilities = self._reliability.estimate_probabilities(matches, unvoted)
        return promote_classes(probabilities, self._classify_patterns(matches))

    def _score_patterns(self, votes: Votes) -> FloatArray:
        """Return the scores of each pattern and class. The predicted class has the highest."""
        scores = self._sum_by_class(votes.counts)
        if (conflict := votes.status == CONFLICT).any():
            scores[conflict] = self._break_ties(scores[conflict], votes.leaders[conflict])
        if (uncovered := votes.status == UNCOVERED).any():
            scores[uncovered] = self._uncovered_proba
            if (default_label := self.drawing_.default_label) is not None:
                is_default = [label == default_label for label in self.drawing_.classes]
                scores[uncovered] = self._sum_by_class(np.array([is_default]))
            scores[votes.unplaceable] = self._unplaceable_proba
        return scores

    def _break_ties(self, vote_counts: FloatArray, leaders: BoolArray) -> FloatArray:
        """Redistribute the votes of `leaders` in proportion to the training counts of that tie."""
        tie_codes, tie_keys = factorize_masks(leaders)
        tie_counts = np.array([self._counts_by_tie.get(key, self._prior) for key in tie_keys])
        is_tied = self._sum_by_class(leaders) > 0
        tied_total = vote_counts.sum(axis=1, keepdims=True, where=is_tied)
        fractions = normalize_counts(tie_counts[tie_codes] * is_tied)
        return np.where(is_tied, tied_total * fractions, vote_counts)
