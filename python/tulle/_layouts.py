"""The layouts that NumPy, SciPy and PyTorch have, and the formats that they are in Tulle."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ._core import Format

BLOCKED = ("bsr", "bsc")
COMPRESSED = ("csr", "csc", *BLOCKED)


class Layout(NamedTuple):
    name: str
    order: int
    # The dimensions up to the last sparse one. For "jagged", up to the ragged one.
    sparse: int = 0
    block: tuple[int, int] = (1, 1)
    has_wide_indices: bool = False

    @property
    def batch(self) -> int:
        """The dimensions before the matrices of a compressed layout."""
        return self.sparse - 2

    def fits(self, shape: Sequence[int]) -> bool:
        """Hosts have only whole blocks."""
        return all(size % block == 0 for size, block in zip(shape[self.batch :], self.block, strict=False))


# For every call, where making a tuple anew would show.
interned_layout = cache(Layout)


def _compressed_levels(layout: Layout) -> list[str]:
    sizes = dict(zip((layout.batch, layout.batch + 1), layout.block, strict=True))
    outer = [f"d{axis} floordiv {size}" if size > 1 else f"d{axis}" for axis, size in sizes.items()]
    major, minor = outer if layout.name.endswith("r") else reversed(outer)
    inner = [f"d{axis} mod {size} : dense" for axis, size in sizes.items() if size > 1]
    return [*_dense_levels(0, layout.batch), f"{major} : dense", f"{minor} : compressed", *inner]


def _dense_levels(first: int, end: int) -> list[str]:
    return [f"d{axis} : dense" for axis in range(first, end)]


def _sparse_levels(layout: Layout) -> list[str]:
    last = layout.sparse - 1
    if layout.name in COMPRESSED:
        return _compressed_levels(layout)
    if layout.name == "coo" and last == 0:
        return ["d0 : compressed"]
    if layout.name == "coo":
        middle = [f"d{axis} : singleton(nonunique, soa)" for axis in range(1, last)]
        return ["d0 : compressed(nonunique)", *middle, f"d{last} : singleton(soa)"]
    kind = {"jagged": "ragged", "loose jagged": "ragged(loose)"}[layout.name]
    return ["d0 : dense", f"d{last} : {kind}", *_dense_levels(1, last)]


@cache
def format_of(layout: Layout) -> Format:
    """With no stated widths, so that it fits any of a host's index types."""
    if layout.name in ("dense", "dia"):
        return Format(layout.name).for_order(layout.order)
    dimensions = ", ".join(f"d{axis}" for axis in range(layout.order))
    levels = ", ".join(_sparse_levels(layout) + _dense_levels(layout.sparse, layout.order))
    return Format(f"map = ({dimensions}) -> ({levels})")


def result_format(layout: Layout) -> Format:
    """In the widths that the host will take, so that nothing is converted on the way out."""
    return format_of(layout).with_widths(64, 64) if layout.has_wide_indices else format_of(layout)


def sparse_dimensions(format: Format) -> int:
    """How many dimensions are left without the trailing ones that are dense throughout."""
    levels = format.levels
    depth = max((number + 1 for number, (kind, _, _) in enumerate(levels) if kind != "dense"), default=0)
    return max((dimension + 1 for _, dimension, _ in levels[:depth]), default=0)


def _candidates(format: Format) -> Iterator[Layout]:
    order, sparse = format.order, sparse_dimensions(format)
    if sparse == 0:
        yield Layout("dense", order)
        return
    yield Layout("coo", order, sparse)
    if sparse < 2:
        return
    sizes = {dimension: size for _, dimension, size in format.levels if size}
    block = (sizes.get(sparse - 2, 1), sizes.get(sparse - 1, 1))
    for name in BLOCKED if sizes else ("csr", "csc", "jagged", "loose jagged"):
        yield Layout(name, order, sparse, block)
    if order == 2:
        yield Layout("dia", order, sparse)


def layout_of(format: Format) -> Layout | None:
    plain = str(format.with_widths(0, 0))
    return next((layout for layout in _candidates(format) if str(format_of(layout)) == plain), None)
