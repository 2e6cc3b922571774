"""Exceptions for errors that the user can correct, and formatting for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class RulesError(ValueError):
    """Base class of every exception whose message is shown to the user."""


class DrawingError(RulesError):
    """A drawing is invalid, or an edit would make it invalid."""


class DataError(RulesError):
    """The data cannot be read, or are incompatible with the drawing."""


def format_values(values: Iterable[object], max_count: int = 12) -> str:
    """Join the reprs of the first `max_count` of `values`, with an ellipsis if there are more."""
    reprs = [repr(value) for value in islice(values, max_count + 1)]
    return ", ".join(reprs[:max_count]) + (", ..." if len(reprs) > max_count else "")


def suggest_close_match(name: str, candidates: Iterable[str]) -> str:
    """Return a sentence that names the closest of `candidates` to `name`, or else lists them."""
    names = list(candidates)
    if close_matches := get_close_matches(name, names, n=1):
        return f"Did you mean {close_matches[0]!r}?"
    return f"Choose from {format_values(names)}." if names else "There is none to choose from."
