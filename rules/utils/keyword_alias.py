"""Alternative names for keyword arguments."""

import functools
from collections.abc import Callable
from typing import Any, cast


def accept_keyword_alias[F: Callable[..., Any]](alias: str, name: str) -> Callable[[F], F]:
    """Return a decorator that passes the keyword argument `alias` as the parameter `name`.

    The signature omits `alias`, so scikit-learn does not treat it as a parameter.
    """

    def decorate_function(function: F) -> F:
        @functools.wraps(function)
        def call_function(*args: Any, **kwargs: Any) -> Any:
            if alias in kwargs:
                if name in kwargs:
                    raise TypeError(f"`{alias}` is an alias of `{name}`. Pass only one of them.")
                kwargs[name] = kwargs.pop(alias)
            return function(*args, **kwargs)

        return cast(F, call_function)

    return decorate_function
