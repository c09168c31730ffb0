"""A kernel for one host and one combination of operand layouts, which decide the layouts of the results."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from . import _core
from ._host import Host, TulleHost, View
from ._layouts import BLOCKED, Layout, layout_of, result_format, sparse_dimensions
from ._request import Request
from ._tensor import Tensor


def _nearest_layout(host: Host, format: _core.Format, operands: list[Layout]) -> Layout:
    """The layout of a result that Tulle would store in `format`."""
    order, sparse = format.order, sparse_dimensions(format)
    # A product with a matrix is dense even if it has empty rows, as the hosts' own products are.
    least_sparse = min([2, *(operand.sparse for operand in operands)])
    own = layout_of(format)
    if own and own.name == "loose jagged":
        own = own._replace(name="jagged")
    is_wide = any(operand.has_wide_indices for operand in operands)
    if format.fills_with_zero and sparse >= least_sparse and sparse > 0:
        for layout in (own, Layout("coo", order, sparse), Layout("coo", order, order)):
            if layout and host.has(layout):
                return layout._replace(has_wide_indices=is_wide)
    return Layout("dense", order)


class Variant:
    def __init__(
        self, request: Request, kernel: _core.Kernel, host: Host, views: Mapping[str, View], gpu: int | None
    ) -> None:
        # The first call's order of entries should not decide the layouts for all, unless it has to fit a declaration.
        describe = kernel.plan if request.plan or request.formats else kernel.plan_as_if_sorted
        plan = json.loads(describe({name: view.tensor for name, view in views.items()}))
        parameters = {parameter.name: parameter for parameter in kernel.parameters}
        operands = [view.form for view in views.values() if isinstance(view.form, Layout)]
        self.host = host
        self.outputs: list[str] = list(dict.fromkeys([*request.outputs, *plan["outputs"]]))
        # Of the results that the caller does not pass. None leaves the format as stated or inferred.
        self._layouts: dict[str, Layout | None] = {}
        for name in (name for name in self.outputs if name not in views):
            format = _core.Format(plan["tensors"][name]["format"]).for_order(parameters[name].order)
            is_free = parameters[name].format is None and not isinstance(host, TulleHost)
            self._layouts[name] = request.layouts.get(name) or (
                _nearest_layout(host, format, operands) if is_free else None
            )
        chosen = {name: str(result_format(layout)) for name, layout in self._layouts.items() if layout}
        self.request = replace(request, formats={**request.formats, **chosen}, is_for_gpu=gpu is not None)
        self.kernel = self.request.native().compile()
        # A host may edit its indices, so it cannot share them with another result or with a Tensor.
        sparse_results = sum(layout is None or layout.name != "dense" for layout in self._layouts.values())
        self._may_share_indices = sparse_results > 1 or any(isinstance(view.form, str) for view in views.values())
        self.has_dense_results = sparse_results == 0

    def arguments(self, views: Mapping[str, View]) -> dict[str, _core.Tensor]:
        arguments = {}
        for name, view in views.items():
            arguments[name] = view.tensor
        for name in self._layouts:
            arguments[name] = _core.Tensor()
        return arguments

    def threads(self) -> int:
        return self.request.threads or self.host.threads()

    def results(self, tensors: Mapping[str, Any], arguments: Mapping[str, _core.Tensor]) -> tuple[Any, ...]:
        return tuple(
            [
                tensors[name] if name in tensors else self._export(name, arguments[name], tensors)
                for name in self.outputs
            ]
        )

    def _export(self, name: str, tensor: _core.Tensor, tensors: Mapping[str, Any]) -> Any:
        layout = self._layouts[name] or layout_of(tensor.format)
        if not layout or not self.host.has(layout) or (layout.name in BLOCKED and not layout.fits(tensor.shape)):
            return Tensor._of(tensor.on_host())
        if self.request.is_for_gpu and not self.host.keeps_results_on_gpus:
            tensor = tensor.on_host()
        if self._may_share_indices and layout.name != "dense":
            tensor = tensor.clone()
        return self.host.export(tensor, layout, tensors.values())
