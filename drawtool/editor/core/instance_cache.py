"""An LRU cache that is stored on a function's first argument, and is released with it."""

import weakref
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, cast


def cache_per_instance[F: Callable[..., Any]](maxsize: int) -> Callable[[F], F]:
    """Like `lru_cache`, with a separate cache of `maxsize` results for each first argument.

    `lru_cache` itself would keep that argument, and any table it refers to, alive until eviction.
    The other arguments must be positional.
    """

    def decorate(function: F) -> F:
        attribute = f"{function.__module__}.{function.__qualname__}"

        def create_cache(instance: object) -> Callable[..., Any]:
            # A strong reference would form a cycle, and delay the release of large arrays.
            reference = weakref.ref(instance)
            return lru_cache(maxsize)(lambda *arguments: function(reference(), *arguments))

        @wraps(function)
        def call_cached(instance: object, *arguments: object) -> Any:
            attributes = vars(instance)
            if attribute not in attributes:
                attributes.setdefault(attribute, create_cache(instance))
            return attributes[attribute](*arguments)

        return cast(F, call_cached)

    return decorate
