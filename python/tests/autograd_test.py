import numpy as np
import pytest
import scipy.sparse
import torch
from torch.autograd import gradcheck, gradgradcheck

import tulle

SPMM = "Y(i,k) = A(i,j) * X(j,k)"
SDDMM = "S(i,j) = A(i,j) * Q(i,k) * K(j,k)"
MTTKRP = "M(i,r) = T(i,j,k) * B(j,r) * C(k,r)"
EDGE_SOFTMAX = """
    m(i)   = max[j in S(i,j)](S(i,j))
    E(i,j) = pattern(S(i,j)) * exp(S(i,j) - m(i))
    z(i)   = E(i,j)
    P(i,j) = E(i,j) / z(i)"""
LAYOUTS = [(torch.sparse_coo, None), (torch.sparse_csr, None), (torch.sparse_csc, None), (torch.sparse_bsr, (2, 2))]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def dense(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def sparse(*shape, layout=torch.sparse_coo, block=None):
    cells = torch.randn(shape, dtype=torch.float64) * (torch.rand(shape) < 0.5)
    cells[1] = 0
    return cells.to_sparse(layout=layout, blocksize=block).requires_grad_()


def passes(check, notation, **operands):
    def run(*values):
        return tulle.evaluate(notation, **dict(zip(operands, values, strict=True))).to_dense()

    return check(run, tuple(operands.values()), masked=True)


@pytest.mark.parametrize(("layout", "block"), LAYOUTS)
def test_spmm(layout, block):
    assert passes(gradcheck, SPMM, A=sparse(4, 6, layout=layout, block=block), X=dense(6, 3))


@pytest.mark.parametrize(("layout", "block"), LAYOUTS[:2])
def test_sddmm(layout, block):
    assert passes(gradcheck, SDDMM, A=sparse(4, 6, layout=layout, block=block), Q=dense(4, 3), K=dense(6, 3))


def test_mttkrp():
    assert passes(gradcheck, MTTKRP, T=sparse(3, 4, 2), B=dense(4, 3), C=dense(2, 3))


@pytest.mark.parametrize(("layout", "block"), LAYOUTS[:2])
def test_edge_softmax(layout, block):
    S = sparse(4, 6, layout=layout, block=block)
    assert passes(gradcheck, EDGE_SOFTMAX, S=S)
    expected = torch.sparse.softmax(S.detach().to_sparse_coo(), 1).to_dense()
    torch.testing.assert_close(tulle.evaluate(EDGE_SOFTMAX, S=S).to_dense(), expected)


def test_second_derivatives_beside_a_scipy_matrix():
    A = scipy.sparse.random_array((4, 6), density=0.5, format="csr", rng=0)
    layer = tulle.compile("Y(i,k) = a * tanh(sum[j](A(i,j) * X(j,k)))")
    assert gradgradcheck(lambda X: layer(A=A, X=X, a=0.5), (dense(6, 2),))


def test_complex_operands():
    z, w = dense(3, dtype=torch.complex128), dense(3)
    assert passes(gradcheck, "y(i) = exp(z(i)) * conj(z(i)) * w(i) + abs(z(i))", z=z, w=w)


def test_several_results_and_names_like_gradients():
    kernel = tulle.compile(
        "y(i) = x(i) * d_x(i); s = y(i) * y(i); c(i) = x(i) > 0; t = u", outputs=["y", "s", "t", "c"]
    )
    assert gradcheck(lambda x, d_x: kernel(x=x, d_x=d_x, u=2.0)[:3], (dense(3), dense(3)))


def test_unsorted_and_repeated_entries():
    def run(weights, X):
        A = torch.sparse_coo_tensor([[1, 0, 1, 1], [2, 1, 0, 2]], weights, (2, 3))
        return tulle.evaluate("Y(i,k) = tanh(A(i,j)) * X(j,k)", A=A, X=X)

    assert gradcheck(run, (dense(4), dense(3, 2)))


def test_jagged():
    offsets = torch.tensor([0, 2, 2, 5])

    def run(values, w):
        J = torch.nested.nested_tensor_from_jagged(values, offsets)
        return tulle.evaluate("E(b,j,d) = tanh(J(b,j,d) + w(d))", J=J, w=w).values()

    assert gradcheck(run, (dense(5, 2), dense(2)))


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
def test_a_sparse_gradient_has_its_operands_pattern_and_nothing_is_dense(layout):
    size = 1_000_000
    indices = torch.tensor([[0, 0, 7], [5, size - 1, 7]])
    A = torch.sparse_coo_tensor(indices, [1.0, 0, 3], (size, size)).coalesce().to_sparse(layout=layout).requires_grad_()
    Q = torch.ones(size, 2, requires_grad=True)
    P = tulle.evaluate(EDGE_SOFTMAX, S=tulle.evaluate(SDDMM, A=A, Q=Q, K=Q))
    tulle.evaluate(SPMM, A=P, X=torch.arange(size).float()[:, None] / size).sum().backward()
    assert (A.grad.layout, A.grad.dtype) == (layout, torch.float32)
    found = A.grad.to_sparse_coo().coalesce()
    torch.testing.assert_close(found.indices(), indices)
    slope = 2 * np.exp(2) / (1 + np.exp(2)) ** 2
    torch.testing.assert_close(found.values(), torch.tensor([-slope, slope, 0]).float())


def test_what_autograd_cannot_follow_is_refused():
    x = dense(3)
    double = tulle.compile("y(i) = 2 * x(i)")
    with pytest.raises(tulle.Error, match="tensor y: a result that is written in place"):
        double(x=x, y=torch.zeros(3))
    with pytest.raises(tulle.Error, match="a binding records no gradients"):
        double.bind(x=x)
    with pytest.raises(tulle.Error, match="PyTorch has no layout"):
        tulle.einsum("i,j->ij", x, x, format="ell")
    weights = torch.ones(3).double()
    loss = (x * weights).sum()
    double(x=x.detach(), y=weights)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
