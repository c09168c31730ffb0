import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._host import Array, Host, numpy_values
from ._layouts import Layout, layout_of, result_format
from ._operands import view


class Tensor:
    """A tensor in any of Tulle's formats, such as those that SciPy and PyTorch lack."""

    def __init__(self, data: Any, format: str | None = None, type: str | None = None) -> None:
        """Copies any operand, by default in its own format and type. Leaving a dense format drops the zeros."""
        source = view(data).tensor
        tensor = source.in_format(source.format if format is None else _core.Format(format))
        self._core = tensor if type is None else tensor.in_type(type)

    @classmethod
    def _of(cls, tensor: _core.Tensor) -> "Tensor":
        self = cls.__new__(cls)
        self._core = tensor
        return self

    @classmethod
    def from_entries(cls, shape: Sequence[int], coordinates: Sequence[Any], values: Any, format: str) -> "Tensor":
        """`coordinates` has a list for each dimension. Entries may come in any order, and duplicates add up."""
        lists = [np.asarray(each) if len(each) else np.empty(0, np.int64) for each in coordinates]
        return cls._of(_core.pack(shape, lists, np.asarray(values), _core.Format(format)))

    @classmethod
    def from_buffers(
        cls,
        shape: Sequence[int],
        format: str,
        values: Any,
        positions: Mapping[int, Any] | None = None,
        coordinates: Mapping[int, Any] | None = None,
    ) -> "Tensor":
        """Borrows arrays, which are given by level. They are checked now, and again whenever they are used."""
        tensor = _core.view_levels(
            shape, _core.Format(format), dict(positions or {}), dict(coordinates or {}), values, True
        )
        tensor.validate()
        return cls._of(tensor)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._core.shape)

    @property
    def ndim(self) -> int:
        return len(self._core.shape)

    @property
    def format(self) -> str:
        return str(self._core.format)

    @property
    def type(self) -> str:
        return self._core.type

    @property
    def nnz(self) -> int:
        """How many entries are stored, padding aside."""
        return self._core.entry_count()

    def positions(self, level: int) -> Array:
        """A read-only view."""
        positions: Array = self._core.positions(level, False)
        return positions

    def coordinates(self, level: int) -> Array:
        """A read-only view."""
        coordinates: Array = self._core.coordinates(level, False)
        return coordinates

    def values(self) -> Array:
        """A view, with a dimension for each dense level below the sparse ones. bf16 comes as its bits, in uint16."""
        values: Array = self._core.values()
        return values

    def prune(self, format: str | None = None) -> "Tensor":
        """A copy without the stored zeros. In `nm(N, M)`, each group keeps its N entries of greatest magnitude."""
        return self._of(self._core.prune(self._core.format if format is None else _core.Format(format)))

    def to_numpy(self) -> Array:
        """A dense copy."""
        return numpy_values(self._core.in_format(_core.Format("dense")))

    def to_scipy(self, format: str = "csr") -> Any:
        """A copy, as a SciPy array."""
        from ._scipy import ARRAYS

        return self._to_host(ARRAYS, "SciPy", format)

    def to_torch(self, format: str = "csr") -> Any:
        """A copy, as a PyTorch tensor."""
        from ._torch import TORCH

        return self._to_host(TORCH, "PyTorch", format)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes the kind of file that the extension names."""
        self._core.write(os.fspath(path))

    def __repr__(self) -> str:
        return f"<tulle.Tensor of shape {self.shape}, {self.type}, {self.format}>"

    def _to_host(self, host: Host, name: str, format: str) -> Any:
        layout: Layout | None = layout_of(_core.Format(format).for_order(self.ndim))
        if not layout or not host.has(layout) or not layout.fits(self.shape):
            raise _core.Error(f"{name} has no layout for the format {format} in the shape {self.shape}")
        return host.export(self._core.in_format(result_format(layout)).clone(), layout, ())


def read(path: str | os.PathLike[str], format: str | None = None, type: str | None = None) -> Tensor:
    """Reads a .mtx, .tns, .smtx, .npy or .json file, each also with .gz."""
    return Tensor._of(_core.read(os.fspath(path), None if format is None else _core.Format(format), type))
