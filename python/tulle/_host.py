"""What the package needs of an array library, and the answers for NumPy and other DLPack arrays."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._layouts import Layout

Array: TypeAlias = np.ndarray[Any, Any]
# DLPack's numbers for CUDA's own memory and its managed memory.
_CUDA_DEVICES = (2, 13)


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


def needs_wide_indices(tensor: _core.Tensor, coordinates: Any) -> bool:
    return bool(max(*tensor.shape, len(coordinates)) >= 2**31 or coordinates.itemsize == 8)


def signed_indices(tensor: _core.Tensor, arrays: Sequence[Array], is_wide: bool) -> list[Array]:
    """Hosts want positions and coordinates of one type, int32 or int64."""
    is_wide = is_wide or needs_wide_indices(tensor, arrays[-1])
    return [np.ascontiguousarray(array, np.int64 if is_wide else np.int32) for array in arrays]


def numpy_values(tensor: _core.Tensor) -> Array:
    """NumPy has no bf16."""
    values: Array = (tensor.in_type("f32") if tensor.type == "bf16" else tensor).values()
    return values


class Host:
    # Results belong to the operand's host of the highest rank.
    rank = 0
    # Whether `mark_written` does anything.
    counts_writes = False
    # Otherwise a result that was computed on a GPU is first copied to the host.
    keeps_results_on_gpus = False

    def view(self, value: Any, for_writing: bool) -> View:
        try:
            return View(_core.view_dense(value, for_writing))
        except _core.NeedsCopy:
            return View(_core.view_dense(addressable_copy(value), False), is_copy=True)

    def gpu_of(self, value: Any) -> int | None:
        """CUDA's number for the GPU that holds it."""
        if type(value) is np.ndarray or not hasattr(value, "__dlpack_device__"):
            return None
        kind, ordinal = value.__dlpack_device__()
        return int(ordinal) if kind in _CUDA_DEVICES else None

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
    keeps_results_on_gpus = True

    def export(self, tensor: _core.Tensor, layout: Layout, operands: Collection[Any]) -> Any:
        own = (value for value in operands if not isinstance(value, np.ndarray | np.generic))
        example = next(value for value in own if hasattr(value, "__array_namespace__"))
        return example.__array_namespace__().from_dlpack(numpy_values(tensor))


class TulleHost(Host):
    """Sparse results stay `tulle.Tensor`s, in whatever format is inferred."""

    rank = 3

    def view(self, value: Any, for_writing: bool) -> View:
        return View(value._core, value.format)
