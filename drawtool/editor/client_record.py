"""The state of one browser tab that outlives its connection."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from rules.data.values import Value
from rules.drawing import Drawing

MAX_UNDO_STEPS = 1_000


class UndoStep(NamedTuple):
    before: Drawing
    after: Drawing


@dataclass(eq=False)
class ClientRecord:
    """`last_edit_id` is the id of the last queued request that was handled, or -1.

    `edit_errors` maps the id of each failed request to its error message, and `rejected_edits`
    describes the replayed requests that failed, until the user dismisses them.
    """

    undo_stack: deque[UndoStep] = field(default_factory=lambda: deque(maxlen=MAX_UNDO_STEPS))
    redo_stack: deque[UndoStep] = field(default_factory=deque)
    active_label: Value | None = None
    last_edit_id: int = -1
    edit_errors: dict[int, str] = field(default_factory=dict)
    rejected_edits: list[str] = field(default_factory=list)
