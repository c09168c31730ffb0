"""Arrays on a GPU, through a stand-in for NVIDIA's driver. They lie on the host, and only DLPack says otherwise."""

import ctypes
import os

import layouts_test
import numpy as np
import pytest
import torch
from layouts_test import CELLS, ELEMENTWISE, SCIPY, SPMM, TORCH, X, checked_dense
from numpy.testing import assert_allclose

import tulle
from tulle import _torch

pytestmark = [
    pytest.mark.skipif("TULLE_STAND_IN_DRIVER" not in os.environ, reason="ctest gives these tests their driver"),
    pytest.mark.skipif(torch.version.cuda is not None, reason="this PyTorch loads the real NVRTC"),
]

CPU, CUDA = 1, 2
POINTER_IN = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def moved(capsule, kind, ordinal=0):
    """In a DLTensor, the device's kind and ordinal follow the address of the data."""
    device = (ctypes.c_int32 * 2).from_address(POINTER_IN(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p))
    device[:] = kind, ordinal
    return capsule


class OnGpu:
    """An array of a library that follows the array API standard."""

    def __init__(self, cells, ordinal=0):
        self.cells, self.ordinal = torch.as_tensor(cells), ordinal

    def __dlpack__(self, **options):
        return moved(torch.to_dlpack(self.cells), CUDA, self.ordinal)

    def __dlpack_device__(self):
        return CUDA, self.ordinal

    def __array_namespace__(self):
        return OnGpu

    @staticmethod
    def from_dlpack(array):
        kind, ordinal = array.__dlpack_device__()
        assert kind == CUDA
        return OnGpu(torch.utils.dlpack.from_dlpack(moved(array.__dlpack__(), CPU)), ordinal)


@pytest.fixture
def torch_on_gpu(monkeypatch):
    """Every PyTorch tensor then counts as being on the second GPU."""
    monkeypatch.setattr(_torch.TorchHost, "gpu_of", lambda self, value: 1)
    monkeypatch.setattr(_torch, "to_dlpack", lambda tensor: OnGpu(tensor.detach(), 1).__dlpack__())
    monkeypatch.setattr(torch, "from_dlpack", lambda array: OnGpu.from_dlpack(array).cells)
    launches_on = ctypes.CDLL("libcuda.so.1").tulle_launches_on
    before = launches_on(1)
    yield
    assert launches_on(1) > before


@pytest.mark.parametrize("name", TORCH)
def test_torch_layouts(torch_on_gpu, name):
    layouts_test.test_torch(name)


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
def test_torch_batches(torch_on_gpu, layout):
    layouts_test.test_torch_batched_and_hybrid(lambda cells: cells.to_sparse(layout=layout))
    layouts_test.test_uneven_batches_come_as_coo()


@pytest.mark.parametrize("kind", ["offsets", "lengths", "transposed"])
def test_torch_jagged(torch_on_gpu, kind):
    layouts_test.test_torch_jagged(kind)


def test_dense_result_of_batches_stays_on_the_gpu(torch_on_gpu, monkeypatch):
    A = torch.tensor(np.stack((CELLS, CELLS))).to_sparse_csr()
    monkeypatch.delattr(torch, "from_numpy")
    assert_allclose(tulle.evaluate("y(b,i) = A(b,i,j)", A=A), [CELLS.sum(1)] * 2)


def test_bfloat16(torch_on_gpu):
    layouts_test.test_torch_types("bfloat16")


def test_gradients(torch_on_gpu):
    A, x = TORCH["csr"].clone().requires_grad_(), torch.tensor(X, requires_grad=True)
    tulle.evaluate(SPMM, A=A, X=x).sum().backward()
    assert_allclose(x.grad, CELLS.T @ np.ones((4, 3)))
    assert_allclose(checked_dense(A.grad), (CELLS != 0) * X.sum(1))


def test_binding_follows_a_pattern_that_changes(torch_on_gpu):
    A, x = TORCH["csr"].clone(), torch.tensor(X)
    step = tulle.compile(SPMM).bind(A=A, X=x)
    assert_allclose(step(), CELLS @ X)
    A.col_indices().copy_(5 - A.col_indices())
    assert_allclose(step(), CELLS[:, ::-1] @ X)
    A.col_indices()[0] = 6
    with pytest.raises(tulle.Error, match=r"tensor A: .*6"):
        step()


def test_format_that_torch_lacks(torch_on_gpu):
    result = tulle.compile(ELEMENTWISE, formats={"C": "dcsc"})(A=TORCH["csr"], B=TORCH["csr"])
    assert_allclose(result.to_numpy(), CELLS * CELLS + CELLS)


def test_array_api():
    result = tulle.evaluate("Y(i,k) = alpha * A(i,j) * X(j,k)", alpha=2, A=OnGpu(CELLS, 1), X=OnGpu(X, 1))
    assert result.ordinal == 1
    assert_allclose(result.cells, 2 * CELLS @ X)
    assert "__global__" in tulle.compile(SPMM).source(A=OnGpu(CELLS), X=X)


def test_operands_on_the_host_are_copied():
    Y = OnGpu(np.zeros((4, 3)))
    tulle.evaluate(SPMM, A=SCIPY["unsorted csr"], X=X, Y=Y)
    assert_allclose(Y.cells, CELLS @ X)
    assert_allclose(tulle.evaluate(SPMM, A=SCIPY["csr"], X=OnGpu(X)), CELLS @ X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tulle.evaluate(SPMM, A=OnGpu(CELLS), X=OnGpu(X, 1)), "tensor X: it is on GPU 1, and another on GPU 0"),
        (lambda: tulle.evaluate(SPMM, A=OnGpu(CELLS, 2), X=X), "invalid device ordinal"),
        (lambda: tulle.Tensor(OnGpu(CELLS)), "it is on a GPU"),
        (lambda: tulle.tune(SPMM, A=OnGpu(CELLS), X=X), "tensor A: it is on a GPU"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(tulle.Error, match=message):
        call()
