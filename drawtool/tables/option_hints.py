"""Finds the reading options that a message suggests, as in "Pass --decimal comma"."""

import ast
import re
from collections.abc import Callable
from dataclasses import fields
from typing import NamedTuple

from drawtool.tables.options import SEPARATORS, ReadOptions

_OPTIONS_BY_FLAG = {option.metadata["flag"]: option for option in fields(ReadOptions)}
_CHOICES = [*SEPARATORS, *(*option.metadata["choices"] for option in fields(ReadOptions))]
_STRING_LITERAL = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
# A string literal on its own is text from the user's data, which may look like a flag.
_PATTERN = re.compile(
    rf"(?<!\w)(?:{_STRING_LITERAL})"
    rf"|(?<![^\s(])(?P<flag>{'|'.join(_OPTIONS_BY_FLAG)})(?![\w-])"
    rf"(?: (?P<value>{_STRING_LITERAL}|(?:{'|'.join(_CHOICES)}|(?:cp)?\d+)\b))?"
)


class OptionHint(NamedTuple):
    """The `ReadOptions` field `name`, its `title` on the page, and a `value` if one is given."""

    name: str
    title: str
    value: str | None

    def __str__(self) -> str:
        return self.title if self.value is None else f"{self.title}: {self.value}"


def find_option_hints(message: str) -> list[OptionHint]:
    """Return the distinct options that `message` names.

    >>> [str(hint) for hint in find_option_hints("Pass --missing 'n.d.', or set --sheet.")]
    ['Missing values: n.d.', 'Sheet']
    """
    return list(dict.fromkeys(filter(None, map(_parse_match, _PATTERN.finditer(message)))))


def replace_option_hints(message: str, format_hint: Callable[[OptionHint], str]) -> str:
    return _PATTERN.sub(
        lambda match: format_hint(hint) if (hint := _parse_match(match)) else match[0], message
    )


def _parse_match(match: re.Match[str]) -> OptionHint | None:
    if not match["flag"]:
        return None
    option, value = _OPTIONS_BY_FLAG[match["flag"]], match["value"]
    if value and value[0] in "'\"":
        value = ast.literal_eval(value)
    return OptionHint(option.name, option.metadata["title"], value)
