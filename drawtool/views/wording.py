"""Rewrites a message for the page, which has controls where the command line has flags."""

import re

from drawtool.tables.option_hints import replace_option_hints

# Advice that names a flag other than a reading option, and the same advice for the page.
_PHRASES = {
    "name a directory that contains it with --image-root": (
        "start drawtool on this table with an image root that contains it"
    ),
    "Name one with --target": "Choose one in File > Table settings",
    "choose another file with --rules": "tick “Start a new drawing”",
}
_PASS_OPTION = re.compile(r"\b([Pp])ass(?= --| its encoding| the file's encoding)")


def reword_for_page(message: str) -> str:
    """Replace each flag in `message` with the title of its control.

    >>> reword_for_page("Pass --decimal point for the first (--sheet changes that).")
    'Choose “Decimal mark: point” for the first (“Sheet” changes that).'
    """
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement)
    message = _PASS_OPTION.sub(lambda match: "Choose" if match[1] == "P" else "choose", message)
    return replace_option_hints(message, "“{!s}”".format)
