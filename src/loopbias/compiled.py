"""The `kernel` decorator: Numba compilation with a cache that cannot go stale.

Numba notices a change to a kernel's own file only, not to the kernels and constants that it reads. So
here the name of a cached file holds a digest of the kernel's file and of all that this imports.
"""

import ast
import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    """Yield the dotted names that a module imports when it loads. Not all of them are modules."""
    nodes: list[ast.AST] = [ast.parse(source)]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (module := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef):
            nodes += ast.iter_child_nodes(node)


@cache
def _imported_files(file: Path, source: bytes, root: Path, top: str) -> list[Path]:
    names = _imported_names(source, ".".join(file.relative_to(root).parent.parts))
    stems = [root.joinpath(*name.split(".")) for name in names if top in ("", name.partition(".")[0])]
    return [
        path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()
    ]


def _digest(file: Path, package: str) -> str:
    """Digest a file and all that it imports from its own package or, if it has none, from its folder."""
    root = file.parents[package.count(".") + 1 if package else 0]
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__} {_config.BOUNDSCHECK}".encode())
    digest.update(Path(__file__).read_bytes())
    files = [file]
    for path in files:
        digest.update(source := path.read_bytes())
        for imported in _imported_files(path, source, root, package.partition(".")[0]):
            if imported not in files:
                files.append(imported)
    return digest.hexdigest()[:16]


class _BesideSource(caching.InTreeCacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._digest = _digest(Path(file).absolute(), function.__globals__.get("__package__") or "")

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return f"{super().get_disambiguator()}-{self._digest}"


class _InUserCache(_BesideSource):
    def get_cache_path(self) -> str:
        return str(Path(_config.CACHE_DIR or user_cache_path("loopbias")) / "kernels")


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_InUserCache, _BesideSource]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    """A cache whose failures cost a compilation and no more."""

    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba would first set up its whole compiler, which takes half a second and is not needed.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # The index is written first, and must not point to another signature's file.
            self.flush()

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


def _compile(function: Function, **options: Any) -> Function:
    if _config.DISABLE_JIT:
        return function
    # No fastmath: results must be the same on every machine.
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # Nothing is writable, so each process compiles for itself.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile `function`, releasing the GIL so that replicates can share threads."""
    return _compile(function)


def kernel_step(function: Function) -> Function:
    """Compile a `kernel` that allocates nothing.

    Numba then need not count references to the arrays passed from step to step, which otherwise takes
    about as long as the steps themselves.
    """
    return _compile(function, _nrt=False, forceinline=True)
