"""The `kernel` decorator: Numba compilation with a cache that cannot go stale."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_numba_config: Any = numba.config


@cache
def _cache_folder(package: Path) -> str:
    # Numba notices a change to a kernel's own file only, not to the kernels that it calls.
    sources = [path.read_bytes() for path in [Path(__file__), *sorted(package.glob("*.py"))]]
    digest = hashlib.sha256(
        b"".join(source for source in sources if b"numba" in source or b"@kernel" in source)
    )
    root = Path(_numba_config.CACHE_DIR or user_cache_path("loopbias"))
    return str(root / f"{package.name}-{digest.hexdigest()[:16]}")


def kernel(function: Function) -> Function:
    """Compile `function`, releasing the GIL so that replicates can share threads.

    Keep the enums and constants that a kernel reads in a file that holds kernels: only those
    files are watched for changes.
    """
    users_folder = _numba_config.CACHE_DIR
    _numba_config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    # No fastmath: results must be the same on every machine.
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # Nothing is writable, so each process compiles for itself.
    finally:
        _numba_config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def kernel_step(function: Function) -> Function:
    """Compile a `kernel` that allocates nothing.

    Numba then need not count references to the arrays passed from step to step, which otherwise takes
    about as long as the steps themselves.
    """
    compiled: Any = kernel(function)
    compiled.targetoptions.update(_nrt=False, forceinline=True)
    return compiled
