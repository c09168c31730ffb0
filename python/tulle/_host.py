"""What the package needs of an array library, and the answers for NumPy and other DLPack arrays."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._layouts import Layout

Array: TypeAlias = np.ndarray[Any, Any]


@dataclass(slots=True)
class View:
    tensor: _core.Tensor
    # All about it that decides the layouts of results: a Layout, the text of a format, or None if it is dense.
    form: Layout | str | None = None
    # A copy does not follow later changes to the original, and cannot be a result.
    is_copy: bool = False


def addressable_copy(array: Any) -> Array:
    """For one that is misaligned, of the other byte order, or not an array at all."""
    own = np.asarray(array)
    return own.astype(own.dtype.newbyteorder("="), "C")


def signed_indices(tensor: _core.Tensor, arrays: Sequence[Array], is_wide: bool) -> list[Array]:
    """Hosts want positions and coordinates of one type, int32 or int64."""
    is_wide = is_wide or max(*tensor.shape, arrays[-1].size) >= 2**31 or arrays[-1].itemsize == 8
    return [np.ascontiguousarray(array, np.int64 if is_wide else np.int32) for array in arrays]


def compressed_indices(tensor: _core.Tensor, layout: Layout) -> list[Array]:
    return signed_indices(tensor, (tensor.positions(1, True), tensor.coordinates(1, True)), layout.has_wide_indices)


def coordinate_lists(tensor: _core.Tensor, layout: Layout) -> list[Array]:
    lists = [tensor.coordinates(level, True) for level in range(layout.sparse)]
    return signed_indices(tensor, lists, layout.has_wide_indices)


def numpy_values(tensor: _core.Tensor) -> Array:
    """NumPy has no bf16."""
    values: Array = (tensor.in_type("f32") if tensor.type == "bf16" else tensor).values()
    return values


class Host:
    # Results belong to the operand's host of the highest rank.
    rank = 0
    # Whether `mark_written` does anything.
    counts_writes = False

    def view(self, value: Any, for_writing: bool) -> View:
        try:
            return View(_core.view_dense(value, for_writing))
        except _core.NeedsCopy:
            return View(_core.view_dense(addressable_copy(value), False), is_copy=True)

    def fingerprint(self, value: Any) -> Hashable:
        """Changes when a view of `value` no longer shows it, as long as the view lives. None if it never will."""
        return None

    def has(self, layout: Layout) -> bool:
        return layout.name == "dense"

    def export(self, tensor: _core.Tensor, layout: Layout, operands: Collection[Any]) -> Any:
        """Hands the tensor's buffers to the host."""
        return numpy_values(tensor)

    def threads(self) -> int:
        """0 for OpenMP's count."""
        return 0

    def records_gradient(self, values: Collection[Any]) -> bool:
        return False

    def mark_written(self, value: Any) -> None:
        pass


class ArrayApiHost(Host):
    """A library that follows the array API standard, such as JAX."""

    rank = 1

    def export(self, tensor: _core.Tensor, layout: Layout, operands: Collection[Any]) -> Any:
        own = (value for value in operands if not isinstance(value, np.ndarray | np.generic))
        example = next(value for value in own if hasattr(value, "__array_namespace__"))
        return example.__array_namespace__().from_dlpack(numpy_values(tensor))


class TulleHost(Host):
    """Sparse results stay `tulle.Tensor`s, in whatever format is inferred."""

    rank = 3

    def view(self, value: Any, for_writing: bool) -> View:
        return View(value._core, value.format)
