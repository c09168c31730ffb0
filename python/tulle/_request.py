from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from . import _core
from ._layouts import Layout


@dataclass(frozen=True)
class Request:
    """All that a kernel is made from."""

    notation: str
    formats: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    extents: Mapping[str, int] = field(default_factory=dict)
    plan: str = ""
    threads: int = 0
    # For gradients, which must come in their operands' layouts.
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    is_for_gpu: bool = False

    def native(self) -> _core.Request:
        return _core.Request(
            self.notation, self.formats, self.types, self.outputs, self.extents, self.plan, self.is_for_gpu
        )
