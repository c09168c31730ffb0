from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._operands import HOSTS, gpu_among, host_of_results, scope_of

if TYPE_CHECKING:
    from ._kernel import Kernel


class Binding:
    """A kernel with its tensors, from `Kernel.bind`. It serves one thread at a time."""

    # Kept while they are dense, since each call then writes the same memory.
    _results: tuple[Any, ...]

    def __init__(self, kernel: "Kernel", tensors: Mapping[str, Any]) -> None:
        self._kernel = kernel
        self._bind(tensors)

    def __call__(self) -> Any:
        """Runs on what the tensors now hold. The next call may overwrite a result that this one returns."""
        is_current = self._follows_changes
        for fingerprint, value, seen in self._watched:
            is_current = is_current and fingerprint(value) == seen
        if not (is_current and self._core.run(False)):
            if self._variant.request.is_for_gpu:
                return self._kernel(**self._tensors)
            self._bind(self._tensors)
            self._core.run(True)
        results = self._results or self._variant.results(self._tensors, self._arguments)
        if self._variant.has_dense_results:
            self._results = results
        if self._variant.host.counts_writes:
            for result in results:
                self._variant.host.mark_written(result)
        return results[0] if len(results) == 1 else results

    def rebind(self, /, **tensors: Any) -> None:
        """Replaces some of the tensors."""
        self._bind({**self._tensors, **tensors})

    def _bind(self, tensors: Mapping[str, Any]) -> None:
        """Leaves the binding as it was if the tensors do not fit."""
        host = host_of_results(tensors.values())
        if host.records_gradient(tensors.values()):
            raise _core.Error("a binding records no gradients; call the kernel, or bind detached tensors")
        gpu = gpu_among(tensors.values())
        with scope_of(gpu):
            variant, views = self._kernel._prepare(host, tensors, gpu)
            arguments = variant.arguments(views)
            self._core = variant.kernel.bind(arguments, variant.threads())
        self._tensors, self._variant, self._arguments = tensors, variant, arguments
        # Nothing tells that the indices on a GPU are unchanged, short of viewing them again.
        self._follows_changes = gpu is None and not any(view.is_copy for view in views.values())
        hosts = ((HOSTS[type(value)], value) for value in tensors.values())
        watched = ((own.fingerprint, value, own.fingerprint(value)) for own, value in hosts)
        self._watched = [each for each in watched if each[2] is not None]
        self._results = ()
