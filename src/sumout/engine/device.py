"""Where dense tables live. The dense kernels use only the array API standard."""

from functools import cache
from typing import Any

import numpy as np

from sumout.model.errors import QueryError, require


def device_namespace(device: Any) -> Any:
    """The array library for the setting "cpu" or "cuda"; a library stands for itself."""
    if device == "cpu":
        return np
    if device == "cuda":
        return _cuda()
    if not hasattr(device, "__array_api_version__"):
        raise QueryError(f"device must be 'cpu' or 'cuda', not {device!r}")
    return device


def namespace(array: Any) -> Any:
    if isinstance(array, np.ndarray | np.generic):
        return np
    return require("array_api_compat", "gpu").array_namespace(array)


def to_host(array: Any) -> Any:
    if namespace(array) is np:
        return np.asarray(array)
    return np.from_dlpack(array, device="cpu")


@cache
def _cuda() -> Any:
    cupy = require("cupy", "gpu")
    if not cupy.is_available():
        raise QueryError("device='cuda' needs an NVIDIA GPU and its driver, and CuPy found none")
    return require("array_api_compat.cupy", "gpu")
