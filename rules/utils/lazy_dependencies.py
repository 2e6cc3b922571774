"""Halves scikit-learn's import time, by making its imports of SciPy's largest parts lazy."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# `from scipy import stats` counts as an import of "scipy".
_LAZY_MODULES = (
    "scipy",
    "scipy.integrate",
    "scipy.interpolate",
    "scipy.optimize",
    "scipy.optimize._linesearch",
    "scipy.spatial",
    "scipy.spatial.distance",
    "scipy.stats",
)


@contextmanager
def defer_sklearn_dependencies() -> Iterator[None]:
    """Give `__lazy_modules__` to each module of scikit-learn that is first imported in the context.

    Unlike `sys.set_lazy_imports`, this has no effect on any other package.
    """
    finder = _SklearnFinder()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _SklearnFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name.startswith("sklearn.") else None
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _LazyModulesLoader(name, spec.loader.path)
        return spec


class _LazyModulesLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _LAZY_MODULES
        super().exec_module(module)
