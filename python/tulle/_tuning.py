from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ._core import Error
from ._kernel import Kernel, compile
from ._operands import host_of_results
from ._tensor import Tensor


@dataclass(frozen=True)
class Tuning:
    """`kernel(**arguments)` follows the fastest plan. An operand that it wants in another format is a new `Tensor`."""

    kernel: Kernel
    arguments: dict[str, Any]
    plan: str
    table: str

    def __str__(self) -> str:
        return self.table


def tune(
    program: str | Kernel,
    /,
    *,
    seconds: float = 10,
    exhaustive: bool = False,
    finite: bool = False,
    keep: Collection[str] = (),
    **tensors: Any,
) -> Tuning:
    """Times the program in other formats and plans, and changes no tensor. Operands in `keep` stay in their formats."""
    kernel = compile(program) if isinstance(program, str) else program
    variant, views = kernel._prepare(host_of_results(tensors.values()), tensors)
    kept = {}
    for name in keep:
        if name not in views:
            raise Error(f"{name} cannot be kept in its format: it is not passed")
        kept[name] = str(views[name].tensor.format)
    request = replace(variant.request, formats=kept | dict(variant.request.formats))
    viewed = {name: view.tensor for name, view in views.items()}
    plan, table, converted = request.native().tune(viewed, variant.threads(), seconds, exhaustive, finite)
    arguments = tensors | {name: Tensor._of(tensor) for name, tensor in converted.items()}
    return Tuning(Kernel(replace(kernel._request, formats={}, plan=plan)), arguments, plan, table)
