"""PyTorch's tensors. It is imported once one is seen."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import to_dlpack

from . import _core
from ._host import Host, View, needs_wide_indices, signed_indices
from ._layouts import BLOCKED, COMPRESSED, Layout, format_of, interned_layout, result_format

_TORCH_LAYOUTS = {"csr": torch.sparse_csr, "csc": torch.sparse_csc, "bsr": torch.sparse_bsr, "bsc": torch.sparse_bsc}
_NAMES = {layout: name for name, layout in _TORCH_LAYOUTS.items()}


def _parts(value: Any) -> tuple[Any, ...]:
    """The strided tensors that hold its values, and then its indices."""
    layout = value.layout
    if layout is torch.strided and not value.is_nested:
        return (value,)
    if layout is torch.sparse_csr or layout is torch.sparse_bsr:
        return value.values(), value.crow_indices(), value.col_indices()
    if layout is torch.sparse_csc or layout is torch.sparse_bsc:
        return value.values(), value.ccol_indices(), value.row_indices()
    if layout is torch.sparse_coo:
        return value._values(), value._indices()
    if layout is torch.jagged:
        return value.values(), value.offsets()
    raise _core.Error(f"Tulle cannot view a {'nested ' if value.is_nested else ''}tensor of the layout {layout}")


def _lent(part: Any) -> Any:
    if part.is_cuda:  # Tulle uses another stream.
        torch.cuda.current_stream(part.device).synchronize()
    return to_dlpack(part)


def _view_compressed(value: Any, values: Any, positions: Any, coordinates: Any, for_writing: bool) -> View:
    name, batch = _NAMES[value.layout], positions.ndim - 1
    block = tuple(values.shape[batch + 1 : batch + 3]) if name in BLOCKED else (1, 1)
    layout = interned_layout(name, value.ndim, batch + 2, block, positions.dtype is torch.int64)
    if batch > 0:
        flat = [_lent(part.reshape(-1)) for part in (positions, coordinates, values)]
        tensor = _core.view_batches(value.shape, format_of(layout), flat[0], flat[1], flat[2], for_writing)
        return View(tensor, layout, True)
    if name in BLOCKED:
        values = values.squeeze((1, 2))
    indices = {1: _lent(positions)}, {1: _lent(coordinates)}
    return View(_core.view_levels(value.shape, format_of(layout), *indices, _lent(values), for_writing), layout)


def _view_coordinates(value: Any, values: Any, indices: Any, for_writing: bool) -> View:
    if value.sparse_dim() == 0:
        return View(_core.view_dense(_lent(values.sum(0, dtype=values.dtype)), False), is_copy=True)
    layout = Layout("coo", value.ndim, value.sparse_dim(), has_wide_indices=True)
    lists = {level: _lent(row) for level, row in enumerate(indices.unbind())}
    return View(_core.view_levels(value.shape, format_of(layout), {}, lists, _lent(values), for_writing), layout)


def _view_jagged(value: Any, values: Any, offsets: Any, for_writing: bool) -> View:
    name, positions, lengths = "jagged", offsets, value.lengths()
    if lengths is None:
        lengths = offsets.diff()
    else:
        starts = offsets[: len(lengths)]
        name, positions = "loose jagged", torch.stack((starts, starts + lengths), 1).flatten()
    ragged = next(axis for axis, size in enumerate(value.shape) if isinstance(size, torch.SymInt))
    shape = [*value.shape[:ragged], int(lengths.max()) if len(lengths) else 0, *value.shape[ragged + 1 :]]
    layout = Layout(name, value.ndim, ragged + 1, has_wide_indices=offsets.dtype is torch.int64)
    rows = _lent(values.movedim(ragged - 1, 0))
    tensor = _core.view_levels(shape, format_of(layout), {1: _lent(positions)}, {}, rows, for_writing)
    return View(tensor, layout, positions is not offsets)


def _taken(array: Any) -> Any:
    return torch.from_numpy(array) if type(array) is np.ndarray else torch.from_dlpack(array)


def _taken_values(array: Any, tensor: _core.Tensor) -> Any:
    return _taken(array).view(torch.bfloat16) if tensor.type == "bf16" else _taken(array)


def _taken_indices(arrays: Sequence[Any], tensor: _core.Tensor, is_wide: bool) -> list[Any]:
    if type(arrays[0]) is np.ndarray:
        return [torch.from_numpy(array) for array in signed_indices(tensor, arrays, is_wide)]
    parts = [torch.from_dlpack(array) for array in arrays]
    dtype = torch.int64 if is_wide or needs_wide_indices(tensor, parts[-1]) else torch.int32
    return [part.to(dtype).contiguous() for part in parts]


def _export_compressed(tensor: _core.Tensor, layout: Layout) -> Any:
    shape = tensor.shape
    if layout.batch == 0:
        indices = tensor.positions(1, True), tensor.coordinates(1, True)
        positions, coordinates = _taken_indices(indices, tensor, layout.has_wide_indices)
        values = _taken_values(tensor.values(), tensor)
    else:
        try:
            arrays = tensor.batches()
        except _core.Error:  # PyTorch's batches must have equally many entries.
            uneven = Layout("coo", layout.order, layout.sparse, has_wide_indices=True)
            return _export_coordinates(tensor.in_format(result_format(uneven)), uneven)
        positions, coordinates, values = _taken(arrays[0]), _taken(arrays[1]), _taken_values(arrays[2], tensor)
        batches = shape[: layout.batch]
        major = 0 if layout.name.endswith("r") else 1
        positions = positions.reshape(*batches, shape[layout.batch + major] // layout.block[major] + 1)
        coordinates = coordinates.reshape(*batches, len(coordinates) // max(int(np.prod(batches)), 1))
    if layout.batch > 0 or layout.name in BLOCKED:
        block = layout.block if layout.name in BLOCKED else ()
        values = values.reshape(*coordinates.shape, *block, *shape[layout.sparse :])
    parts = positions, coordinates, values
    return torch.sparse_compressed_tensor(*parts, shape, layout=_TORCH_LAYOUTS[layout.name], check_invariants=False)


def _export_coordinates(tensor: _core.Tensor, layout: Layout) -> Any:
    # PyTorch keeps all coordinates in one array.
    lists = [tensor.coordinates(level, True) for level in range(layout.sparse)]
    indices = torch.stack(_taken_indices(lists, tensor, True))
    values = _taken_values(tensor.values(), tensor)
    return torch.sparse_coo_tensor(indices, values, tensor.shape, check_invariants=False, is_coalesced=True)


def _export_jagged(tensor: _core.Tensor, layout: Layout, operands: Collection[Any]) -> Any:
    offsets = _taken(tensor.positions(1, True))
    # Two jagged tensors have one shape only if they have one offsets object.
    known = (value.offsets() for value in operands if getattr(value, "layout", None) is torch.jagged)
    offsets = next((other for other in known if torch.equal(other, offsets.to(other))), offsets)
    values = _taken_values(tensor.values(), tensor).movedim(0, layout.sparse - 2)
    return torch.nested.nested_tensor_from_jagged(values, offsets, jagged_dim=layout.sparse - 1)


class TorchHost(Host):
    rank = 4
    counts_writes = True
    keeps_results_on_gpus = True

    def view(self, value: Any, for_writing: bool) -> View:
        if not (value.is_cpu or value.is_cuda):
            raise _core.Error(f"it is on the device {value.device}, and only the CPU and CUDA are served")
        parts = _parts(value)
        is_lazy = parts[0].is_conj() or parts[0].is_neg()
        values = parts[0].resolve_conj().resolve_neg() if is_lazy else parts[0]
        if len(parts) == 1:
            return View(_core.view_dense(_lent(values), for_writing), None, is_lazy)
        if len(parts) == 3:
            view = _view_compressed(value, values, parts[1], parts[2], for_writing)
        else:
            view = (_view_jagged if value.is_nested else _view_coordinates)(value, values, parts[1], for_writing)
        view.is_copy |= is_lazy
        return view

    def gpu_of(self, value: Any) -> int | None:
        return int(value.device.index) if value.is_cuda else None

    def fingerprint(self, value: Any) -> Hashable:
        # An operation in place may move a tensor's memory, or give a sparse one new parts.
        parts = ((part.data_ptr(), part.shape, part.stride(), part.dtype) for part in _parts(value))
        return value.shape, *parts

    def has(self, layout: Layout) -> bool:
        return layout.name in ("dense", "coo", "jagged", *COMPRESSED)

    def export(self, tensor: _core.Tensor, layout: Layout, operands: Collection[Any]) -> Any:
        if layout.name == "dense":
            return _taken_values(tensor.values(), tensor)
        if layout.name == "jagged":
            return _export_jagged(tensor, layout, operands)
        if layout.name == "coo":
            return _export_coordinates(tensor, layout)
        result = _export_compressed(tensor, layout)
        if layout.batch == 0:
            return result
        # Batches are split on the host.
        return next((result.to(value.device) for value in operands if getattr(value, "is_cuda", False)), result)

    def threads(self) -> int:
        return int(torch.get_num_threads())

    def records_gradient(self, values: Collection[Any]) -> bool:
        for value in values:
            if getattr(value, "requires_grad", False):
                return bool(torch.is_grad_enabled())
        return False

    def mark_written(self, value: Any) -> None:
        # Autograd then notices if a backward pass needs the old values.
        if isinstance(value, torch.Tensor) and not value.is_inference():
            torch.autograd.graph.increment_version(value)


TORCH = TorchHost()
