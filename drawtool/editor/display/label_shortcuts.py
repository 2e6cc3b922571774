"""Assigns the key that makes each label the active one."""

from collections.abc import Sequence
from string import ascii_lowercase, digits

from rules.data.values import Value


def assign_label_shortcuts(
    labels: Sequence[Value], *, with_letters: bool = False
) -> dict[Value | None, str]:
    """Return a key for None (no label), and for as many `labels` as there are digits.

    A label that is one digit gets that digit. The others get the unused ones of 1 to 9, in order,
    and then `with_letters` the letters, which are free in a dialog.

    >>> assign_label_shortcuts(["a", "b"])
    {'a': '1', 'b': '2', None: '0'}
    >>> assign_label_shortcuts([-1, 0, 1])
    {0: '0', 1: '1', -1: '2', None: 'n'}
    """
    shortcuts: dict[Value | None, str] = {
        label: str(label) for label in labels if str(label) in set(digits)
    }
    unused_keys = [key for key in digits[1:] if key not in shortcuts.values()]
    unused_keys += ascii_lowercase.replace("n", "") if with_letters else ""
    other_labels = [label for label in labels if label not in shortcuts]
    shortcuts |= zip(other_labels, unused_keys, strict=False)
    return shortcuts | {None: "n" if "0" in shortcuts.values() else "0"}
