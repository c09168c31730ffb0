"""SciPy's sparse arrays and matrices. It is imported once one is seen."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse

from . import _core
from ._host import Array, Host, View, addressable_copy, numpy_values, signed_indices
from ._layouts import COMPRESSED, Layout, format_of, interned_layout


def _view_levels(
    shape: tuple[int, ...], layout: Layout, for_writing: bool, values: Array, *indices: Array
) -> _core.Tensor:
    if layout.name in COMPRESSED:
        return _core.view_levels(shape, format_of(layout), {1: indices[0]}, {1: indices[1]}, values, for_writing)
    return _core.view_levels(shape, format_of(layout), {}, dict(enumerate(indices)), values, for_writing)


@lru_cache(maxsize=256)
def _attributes_of_empty(make: Callable[..., Any], shape: tuple[int, ...]) -> dict[str, Any]:
    """All but the arrays. The constructor's checks, which a result does not need, take as long as a small product."""
    return {name: value for name, value in vars(make(shape)).items() if not isinstance(value, np.ndarray)}


def _compressed_indices(tensor: _core.Tensor, layout: Layout) -> list[Array]:
    return signed_indices(tensor, (tensor.positions(1, True), tensor.coordinates(1, True)), layout.has_wide_indices)


def _coordinate_lists(tensor: _core.Tensor, layout: Layout) -> list[Array]:
    lists = [tensor.coordinates(level, True) for level in range(layout.sparse)]
    return signed_indices(tensor, lists, layout.has_wide_indices)


class SciPyHost(Host):
    rank = 2

    def __init__(self, suffix: str) -> None:
        """`suffix` is "array" or "matrix", whose operators differ."""
        self._suffix = suffix

    def view(self, value: Any, for_writing: bool) -> View:
        name, order, block = value.format, value.ndim, (1, 1)
        if name == "coo":
            indices, values = tuple(value.coords), value.data
        elif name == "dia":
            # Only adjacent values tell how long the diagonals are.
            indices, values = (value.offsets,), np.ascontiguousarray(value.data)
        elif name == "bsr":
            indices, block = (value.indptr, value.indices), value.blocksize
            values = value.data.squeeze(tuple(axis for axis in (1, 2) if block[axis - 1] == 1))
        elif name in COMPRESSED and order == 1:
            name, indices, values = "coo", (value.indices[: value.nnz],), value.data
        elif name in COMPRESSED:
            indices, values = (value.indptr, value.indices), value.data
        else:
            return replace(self.view(value.tocsr(), False), is_copy=True)
        layout = interned_layout(name, order, order, block, indices[-1].itemsize == 8)
        try:
            tensor = _view_levels(value.shape, layout, for_writing, values, *indices)
            return View(tensor, layout, name == "dia" and values is not value.data)
        except _core.NeedsCopy:
            return View(
                _view_levels(value.shape, layout, False, *map(addressable_copy, (values, *indices))), layout, True
            )

    def fingerprint(self, value: Any) -> Hashable:
        # SciPy changes the number of entries by replacing arrays. A view keeps the old ones, so no id is reused.
        name = value.format
        if name in COMPRESSED:
            return id(value.indptr), id(value.indices), id(value.data), value.shape
        if name == "coo":
            return *map(id, value.coords), id(value.data), value.shape
        return (id(value.offsets), id(value.data), value.shape) if name == "dia" else None

    def has(self, layout: Layout) -> bool:
        is_matrix = layout.order == 2 and layout.name in ("csr", "csc", "bsr", "dia")
        return layout.name == "dense" or (layout.sparse == layout.order and (is_matrix or layout.name == "coo"))

    def export(self, tensor: _core.Tensor, layout: Layout, operands: Collection[Any]) -> Any:
        if layout.name == "dense":
            return numpy_values(tensor)
        values = (tensor.in_type("f32") if tensor.type in ("f16", "bf16") else tensor).values()
        make = getattr(scipy.sparse, f"{layout.name}_{self._suffix if layout.order == 2 else 'array'}")
        shape = tuple(tensor.shape)
        if layout.name == "coo":
            return make((values, tuple(_coordinate_lists(tensor, layout))), shape)
        if layout.name == "dia":
            return make((values, tensor.coordinates(0, True)), shape)
        matrix = make.__new__(make)
        vars(matrix).update(_attributes_of_empty(make, shape))
        matrix.indptr, matrix.indices = _compressed_indices(tensor, layout)
        matrix.data = values.reshape(-1, *layout.block) if layout.name == "bsr" else values
        return matrix


ARRAYS = SciPyHost("array")
MATRICES = SciPyHost("matrix")
