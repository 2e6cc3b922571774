"""Cross-validates a baseline model on the visible rows, for comparison with the drawing."""

import logging
import threading
from collections.abc import Callable, Sequence

from drawtool.editor.core.alerts import RankedRows, find_alert_classes
from drawtool.editor.core.visible_rows import VisibleRows
from rules.errors import RulesError
from rules.model.map_reference import MapReference
from rules.model.split import Split
lazy from rules.benchmark.inputs.map_features import select_distinct_maps
lazy from rules.benchmark.scoring.baseline_score import BaselineScore, compute_baseline_score


class BaselineJob:
    """Runs once in a background thread, which calls `on_done` when the result is available.

    The model reads the embedding of each of `maps` instead of that map's own columns.
    `score` and `error_message` are both None until then; afterwards exactly one is set.
    """

    def __init__(
        self,
        rows: VisibleRows,
        split: Split | None,
        on_done: Callable[[], None],
        maps: Sequence[MapReference] = (),
    ) -> None:
        self._rows, self._split, self._on_done, self._maps = rows, split, on_done, maps
        self.rankings: dict[int | None, RankedRows] = {}  # by the index of a rare class
        self._start_lock = threading.Lock()  # never released, so only one `start` succeeds
        self._result: BaselineScore | str | None = None  # immutable, and assigned once

    @property
    def score(self) -> BaselineScore | None:
        result = self._result
        return None if isinstance(result, str) else result

    @property
    def error_message(self) -> str | None:
        result = self._result
        return result if isinstance(result, str) else None

    def start(self) -> None:
        if self._rows.target and self._start_lock.acquire(blocking=False):
            threading.Thread(target=self._publish_result, daemon=True).start()

    def _publish_result(self) -> None:
        result = _compute_result(self._rows, self._split, self._maps)
        if not isinstance(result, str):
            self.rankings = {
                index: RankedRows(result.indices, result.weights, scores)
                for index, scores in zip(
                    find_alert_classes(self._rows), result.rare_scores, strict=True
                )
            }
        self._result = result
        self._on_done()


def select_embedded_maps(maps: Sequence[MapReference]) -> tuple[MapReference, ...]:
    """Return the `maps` whose embedding the model needs. It reads numeric columns as they are."""
    embedded = [reference for reference in maps if reference.kind != "numbers"]
    return select_distinct_maps(embedded) if embedded else ()  # avoids importing scikit-learn


def _compute_result(
    rows: VisibleRows, split: Split | None, maps: Sequence[MapReference]
) -> BaselineScore | str:
    """Return the score, or an error message."""
    try:
        rare_classes = [rows.classes[index] for index in find_alert_classes(rows)]
        target = rows.frame[rows.target]
        return compute_baseline_score(rows.features, target, rows.task, split, rare_classes, maps)
    except RulesError as error:
        return str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("Fitting the baseline model failed")
        return f"The model could not be fitted: {error}"
