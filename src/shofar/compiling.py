"""Compile hot loops with numba."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """`function` as machine code, which is cached on disk if there is anywhere to write it."""
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # both the installation and the home folder are read-only
        return numba.njit(nogil=True)(function)
