"""Index notation on sparse and dense tensors of NumPy, SciPy and PyTorch, compiled for their formats."""

from . import _core
from ._binding import Binding
from ._core import Error, InternalError
from ._einsum import einsum
from ._kernel import Kernel, compile, evaluate
from ._tensor import Tensor, read
from ._tuning import Tuning, tune

__all__ = [
    "Binding",
    "Error",
    "InternalError",
    "Kernel",
    "Tensor",
    "Tuning",
    "compile",
    "einsum",
    "evaluate",
    "read",
    "tune",
]
__version__ = _core.version
