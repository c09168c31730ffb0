"""Finds the host of each operand, and views it."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from . import _core
from ._host import ArrayApiHost, Host, TulleHost, View

_NUMPY, _ARRAY_API, _TULLE = Host(), ArrayApiHost(), TulleHost()
_ON_CPU = nullcontext()
_NUMBERS = (bool, int, float, complex)


def _find_host(kind: type) -> Host:
    """Goes by names, so that no library is imported unless the caller uses it."""
    bases = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    if ("torch", "Tensor") in bases:
        from ._torch import TORCH

        return TORCH
    if ("scipy", "sparray") in bases or ("scipy", "spmatrix") in bases:
        from ._scipy import ARRAYS, MATRICES

        return MATRICES if ("scipy", "spmatrix") in bases else ARRAYS
    if ("tulle", "Tensor") in bases:
        return _TULLE
    is_numpy = any(module == "numpy" for module, _ in bases)
    return _ARRAY_API if hasattr(kind, "__array_namespace__") and not is_numpy else _NUMPY


class _HostsByType(dict[type, Host]):
    def __missing__(self, kind: type) -> Host:
        return self.setdefault(kind, _find_host(kind))


HOSTS = _HostsByType()


def host_of_results(operands: Collection[Any]) -> Host:
    best = _NUMPY
    for value in operands:
        host = HOSTS[type(value)]
        if host.rank > best.rank:
            best = host
    return best


def gpu_among(operands: Collection[Any]) -> int | None:
    """The first that holds one of them."""
    for value in operands:
        if (gpu := HOSTS[type(value)].gpu_of(value)) is not None:
            return gpu
    return None


def scope_of(gpu: int | None) -> AbstractContextManager[None]:
    """For viewing operands, running, and exporting results."""
    return _ON_CPU if gpu is None else _core.GpuScope(gpu)


def view(value: Any) -> View:
    return HOSTS[type(value)].view(value, False)


def view_all(tensors: Mapping[str, Any], written: Collection[str]) -> dict[str, View]:
    views = {}
    numbers = []
    try:
        for name, value in tensors.items():
            if type(value) in _NUMBERS and name not in written:
                numbers.append(name)
                continue
            views[name] = HOSTS[type(value)].view(value, name in written)
            if name in written and views[name].is_copy:
                raise _core.Error("it is a result, but Tulle cannot write it in place")
    except _core.Error as error:
        raise _core.Error(f"tensor {name}: {error}") from None
    if numbers:
        others = [each.tensor for each in views.values()]
        views |= {name: View(_core.number_beside(tensors[name], others)) for name in numbers}
    return views
