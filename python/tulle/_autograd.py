"""Kernels as steps of PyTorch's autograd. The backward pass is a kernel too, and so can be differentiated in turn."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from . import _core
from ._host import View
from ._kernel import Kernel
from ._layouts import Layout
from ._operands import gpu_among, scope_of, view_all
from ._request import Request
from ._torch import TORCH


def _unused_prefix(kernel: Kernel) -> str:
    prefix = "d_"
    while prefix in kernel._request.notation:
        prefix = "d" + prefix
    return prefix


def _differentiate(
    request: Request, operands: list[str], outputs: list[str], views: Mapping[str, View], prefix: str
) -> Kernel:
    tensors = {name: view.tensor for name, view in views.items()}
    notation, native = replace(request, outputs=outputs, plan="").native().differentiate(operands, tensors, prefix)
    layouts = {}
    for name in operands:
        form = views[name].form
        if isinstance(form, Layout) and not TORCH.has(form):
            raise _core.Error(f"tensor {name}: a jagged tensor with lengths has no gradient; make it contiguous")
        layouts[prefix + name] = form if isinstance(form, Layout) else Layout("dense", len(tensors[name].shape))
    # The operands are left undeclared, since the order of their entries may change from call to call.
    written = [parameter for parameter in native.parameters if not parameter.is_read]
    formats = {each.name: each.format for each in written if each.format and each.name not in layouts}
    types = {each.name: each.type for each in written if each.type}
    return Kernel(Request(notation, formats, types, tuple(layouts), request.extents, "", request.threads, layouts))


def _gradients(kernel: Kernel, tensors: dict[str, Any], operands: list[str], given: dict[str, Any]) -> tuple[Any, ...]:
    prefix = _unused_prefix(kernel)
    tensors = tensors | {prefix + name: gradient for name, gradient in given.items()}
    with scope_of(gpu_among(tensors.values())):
        views = view_all(tensors, ())
    key = (*operands, *((name, view.form, view.tensor.type) for name, view in views.items()))
    if key not in kernel._gradients:
        kernel._gradients[key] = _differentiate(kernel._request, operands, list(given), views, prefix)
    backward = kernel._gradients[key]
    # An output that does not vary with the operands has no part in their gradients.
    return backward._record({name: value for name, value in tensors.items() if name in backward._read})


class KernelCall(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, kernel: Kernel, names: tuple[str, ...], *values: Any) -> tuple[Any, ...]:
        ctx.outputs, results = kernel._run(TORCH, dict(zip(names, values, strict=True)))
        for name, result in zip(ctx.outputs, results, strict=True):
            if not isinstance(result, torch.Tensor):
                raise _core.Error(
                    f"tensor {name}: PyTorch has no layout for its format, and so cannot record its gradient"
                )
        ctx.kernel, ctx.names = kernel, names
        ctx.others = [None if isinstance(value, torch.Tensor) else value for value in values]
        ctx.save_for_backward(*(value if isinstance(value, torch.Tensor) else None for value in values))
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        given = {name: each for name, each in zip(ctx.outputs, gradients, strict=True) if each is not None}
        operands = [name for name, is_needed in zip(ctx.names, ctx.needs_input_grad[2:], strict=True) if is_needed]
        values = (other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True))
        tensors = dict(zip(ctx.names, values, strict=True))
        found = dict(zip(operands, _gradients(ctx.kernel, tensors, operands, given), strict=True)) if given else {}
        # A call on a GPU may have had operands on the host.
        return None, None, *(found[name].to(tensors[name].device) if name in found else None for name in ctx.names)


def record(kernel: Kernel, tensors: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in kernel._written.intersection(tensors):
        raise _core.Error(f"tensor {name}: a result that is written in place cannot take part in a gradient")
    results: tuple[Any, ...] = KernelCall.apply(kernel, tuple(tensors), *tensors.values())
    return results
