from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

from . import _core
from ._binding import Binding
from ._host import Host, View
from ._operands import gpu_among, host_of_results, scope_of, view_all
from ._request import Request
from ._variant import Variant

_FORM = attrgetter("form")


class Kernel:
    """A checked program, from `compile`. It is immutable, and can be called from many threads."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._core = request.native().compile()
        self._read = frozenset(parameter.name for parameter in self._core.parameters if parameter.is_read)
        self._written = frozenset(parameter.name for parameter in self._core.parameters if parameter.is_written)
        self._variants: dict[Hashable, Variant] = {}
        self._gradients: dict[Hashable, Kernel] = {}

    def __call__(self, /, **tensors: Any) -> Any:
        """Returns the result, or a tuple of several. One that is passed is written in place."""
        results = self._record(tensors)
        return results[0] if len(results) == 1 else results

    def bind(self, /, **tensors: Any) -> Binding:
        """For many calls on the same tensors. On the CPU it plans and allocates once."""
        return Binding(self, tensors)

    def explain(self, /, **tensors: Any) -> str:
        """The plan in words. Tensors that are left out get typical sizes."""
        return self._describe(_core.Kernel.explain, tensors)

    def plan(self, /, **tensors: Any) -> str:
        """The plan as JSON, for `compile`."""
        return self._describe(_core.Kernel.plan, tensors)

    def source(self, /, **tensors: Any) -> str:
        """The generated C++ or CUDA."""
        return self._describe(_core.Kernel.source, tensors)

    def __repr__(self) -> str:
        return f"tulle.compile({self._request.notation!r})"

    def __reduce__(self) -> tuple[type["Kernel"], tuple[Request]]:
        return Kernel, (self._request,)

    def _describe(self, describe: Callable[[_core.Kernel, Any], str], tensors: Mapping[str, Any]) -> str:
        if not tensors:
            return describe(self._core, {})
        gpu = gpu_among(tensors.values())
        with scope_of(gpu):
            variant, views = self._prepare(host_of_results(tensors.values()), tensors, gpu)
            return describe(variant.kernel, {name: view.tensor for name, view in views.items()})

    def _prepare(
        self, host: Host, tensors: Mapping[str, Any], gpu: int | None = None
    ) -> tuple[Variant, dict[str, View]]:
        views = view_all(tensors, self._written)
        key = (host, gpu, *views, *map(_FORM, views.values()))
        variant = self._variants.get(key)
        if variant is None:
            variant = self._variants[key] = Variant(self._request, self._core, host, views, gpu)
        return variant, views

    def _record(self, tensors: Mapping[str, Any]) -> tuple[Any, ...]:
        """Runs, as a step of the host's autograd if that is recording."""
        host = host_of_results(tensors.values())
        if not host.records_gradient(tensors.values()):
            return self._run(host, tensors)[1]
        from ._autograd import record

        return record(self, tensors)

    def _run(self, host: Host, tensors: Mapping[str, Any]) -> tuple[list[str], tuple[Any, ...]]:
        gpu = gpu_among(tensors.values())
        if gpu is None:
            return self._run_on(None, host, tensors)
        with scope_of(gpu):
            return self._run_on(gpu, host, tensors)

    def _run_on(self, gpu: int | None, host: Host, tensors: Mapping[str, Any]) -> tuple[list[str], tuple[Any, ...]]:
        variant, views = self._prepare(host, tensors, gpu)
        arguments = variant.arguments(views)
        variant.kernel.call(arguments, variant.threads())
        for name in self._written.intersection(tensors):
            host.mark_written(tensors[name])
        return variant.outputs, variant.results(tensors, arguments)


def compile(
    notation: str,
    *,
    formats: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
    outputs: Sequence[str] = (),
    extents: Mapping[str, int] | None = None,
    plan: str = "",
    threads: int = 0,
) -> Kernel:
    """Checks a program. Code is made, or taken from the cache, when a call brings new formats, types or sizes.

    `formats` and `types` are by tensor, and `extents` by index. `outputs` are the results to return, by default the
    last. `threads` is by default PyTorch's count for its tensors, and otherwise OpenMP's.
    """
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    return Kernel(Request(notation, dict(formats or {}), dict(types or {}), names, dict(extents or {}), plan, threads))


_compile_once = lru_cache(maxsize=256)(compile)


def evaluate(notation: str, /, **tensors: Any) -> Any:
    """Runs a program, as in `evaluate("y(i) = A(i,j) * x(j)", A=A, x=x)`, and returns its last result."""
    return _compile_once(notation)(**tensors)
