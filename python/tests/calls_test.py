import json
import pickle
import weakref

import numpy as np
import pytest
import scipy.sparse
import torch
from numpy.testing import assert_allclose, assert_array_equal

import tulle

SPMV = "y(i) = A(i,j) * x(j)"
SQUARES = "y(i) = A(i,j) * A(i,j) * x(j)"
CELLS = np.array([[1.0, 0, 2], [0, 0, 3], [4, 5, 0]])
x = np.array([1.0, 10, 100])


@pytest.fixture
def A():
    return scipy.sparse.csr_array(CELLS)


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [("ij,jk", [(2, 3), (3, 4)]), ("ba", [(2, 3)]), ("ii", [(3, 3)]), ("ii->i", [(3, 3)]), (",i", [(), (3,)]),
     ("...ij, ...j -> ...i", [(2, 5, 3, 4), (5, 4)]), ("i...,i", [(3, 2), (3,)])],
)  # fmt: skip
def test_einsum_is_numpys(subscripts, shapes):
    operands = [np.random.default_rng(0).random(shape) for shape in shapes]
    assert_allclose(tulle.einsum(subscripts, *operands), np.einsum(subscripts, *operands), strict=True)


def test_python_numbers_do_not_widen():
    scaled = "y(i) = a * x(i)"
    assert tulle.evaluate(scaled, a=0.5, x=x.astype("f4")).dtype == np.float32
    assert_array_equal(tulle.evaluate(scaled, a=0.5, x=x.astype("i4")), x / 2)
    assert_array_equal(tulle.evaluate(scaled, a=1000, x=x.astype("i1")), x * 1000)


def test_results_are_returned_in_the_order_named(A):
    doubled, sums = tulle.compile("s(i) = A(i,j); D(i,j) = 2 * A(i,j)", outputs=["D", "s"])(A=A)
    assert_array_equal(doubled.toarray(), 2 * CELLS)
    assert_array_equal(sums, CELLS.sum(1))


def test_results_that_hosts_cannot_hold(A):
    assert_allclose(tulle.evaluate("E(i,j) = exp(A(i,j))", A=A), np.exp(CELLS), strict=True)
    for format in ("dcsr", "bsr(2,2)"):
        assert_array_equal(tulle.einsum("ij->ij", A, format=format).to_numpy(), CELLS)


def test_a_result_that_is_passed_is_written_in_place(A):
    y = np.ones(6)[::-2]
    assert tulle.evaluate("y(i) += A(i,j) * x(j)", y=y, A=A, x=x) is y
    assert_array_equal(y, CELLS @ x + 1)
    tulle.evaluate("A(i,j) = A(i,j) * x(j)", A=A, x=x)
    assert_array_equal(A.toarray(), CELLS * x)


def test_results_do_not_share_indices(A):
    first, second = tulle.compile("P(i,k) = A(i,j) * A(j,k); Q(i,k) = 2 * P(i,k)", outputs=["P", "Q"])(A=A)
    scaled = tulle.evaluate("B(i,j) = 2 * A(i,j)", A=A)
    assert not np.shares_memory(first.indices, second.indices)
    assert not np.shares_memory(scaled.indices, A.indices)


def test_nothing_is_copied(A):
    for host in (A, A.tocoo(), A.tobsr((3, 1)), A.todia()):
        assert np.shares_memory(tulle._operands.view(host).tensor.values(), host.data)
    for host in (torch.tensor(CELLS).to_sparse(layout=layout) for layout in (torch.sparse_coo, torch.sparse_csc)):
        assert np.shares_memory(tulle._operands.view(host).tensor.values(), host.values().numpy())
    assert np.shares_memory(tulle._operands.view(CELLS[::-1]).tensor.values(), CELLS)
    product = tulle.einsum("ij,jk->ik", A, A)
    for array in (tulle.evaluate(SPMV, A=A, x=x), product.data, product.indices, product.indptr):
        while isinstance(array, np.ndarray):
            assert not array.flags.owndata
            array = array.base


def test_operands_live_as_long_as_a_binding(A):
    own = x.copy()
    alive = weakref.ref(own)
    step = tulle.compile(SPMV).bind(A=A, x=own)
    del own
    assert alive() is not None
    assert_array_equal(step(), CELLS @ x)
    del step
    assert alive() is None


@pytest.mark.filterwarnings("ignore:Changing the sparsity")
@pytest.mark.parametrize("formats", [{}, {"A": "csr"}])
def test_scipy_matrices_may_change_between_calls(A, formats):
    kernel = tulle.compile(SQUARES, formats=formats)
    step = kernel.bind(A=A, x=x)

    def assign(array, index, value):
        return lambda: getattr(A, array).__setitem__(index, value)

    for change in (
        assign("data", 0, 7),
        assign("indices", slice(0, 2), [2, 0]),
        assign("data", 1, 8),
        assign("indices", 1, 2),
        A.sum_duplicates,
        lambda: A.__setitem__((1, 1), 6),
        assign("indptr", 1, 0),
        lambda: setattr(A, "data", A.data * 2),
        assign("indptr", -1, 3),
        assign("indptr", -1, 5),
    ):
        change()
        expected = A.toarray() ** 2 @ x
        assert_array_equal(step(), expected)
        assert_array_equal(kernel(A=A, x=x), expected)
    A.indices[0] = 3
    with pytest.raises(tulle.Error, match="tensor A: coordinate 3 is out of range"):
        step()


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
def test_torch_tensors_may_change_between_calls(layout):
    A, v = torch.tensor(CELLS).to_sparse(layout=layout), torch.tensor(x)
    other = (torch.tensor(CELLS) + torch.eye(3)).to_sparse(layout=layout)
    step = tulle.compile(SQUARES).bind(A=A, x=v)
    for change in (
        lambda: A.mul_(2),
        lambda: A.resize_as_sparse_(other).copy_(other),
        lambda: v.resize_(10_000).resize_(3),
        lambda: v.set_(torch.ones(3).double()),
        A.zero_,
    ):
        change()
        torch.testing.assert_close(step(), A.to_dense() ** 2 @ v)


def test_a_binding_keeps_earlier_sparse_results_and_rebinds(A):
    step = tulle.compile("C(i,k) = A(i,j) * B(j,k)").bind(A=A, B=A)
    results = []
    for _ in range(4):
        results.append((step(), A.toarray() @ A.toarray()))
        A.data += 1
    for result, expected in results:
        assert_array_equal(result.toarray(), expected)
    with pytest.raises(tulle.Error, match="extent"):
        step.rebind(B=np.ones((2, 2)))
    step.rebind(B=CELLS)
    assert_array_equal(step(), A @ CELLS)


def test_descriptions(A):
    kernel = pickle.loads(pickle.dumps(tulle.compile(SPMV, formats={"A": "csr"})))
    assert "sum[j]" in kernel.explain()
    assert "f32" in kernel.source(A=A.astype("f4"), x=x.astype("f4"))
    plan = kernel.plan(A=A, x=x)
    assert json.loads(plan)["tensors"]["A"]["format"].startswith("csr")
    assert_array_equal(tulle.compile(SPMV, plan=plan)(A=A, x=x), CELLS @ x)


def test_tune(A):
    A.indices[:2] = [2, 0]
    tuned = tulle.tune(SPMV, A=A, x=x, seconds=0.3, keep=["x"])
    assert "speedup" in str(tuned)
    assert tuned.arguments["x"] is x
    assert_array_equal(tuned.kernel(**tuned.arguments), A @ x)


def test_tensors(tmp_path):
    T = tulle.Tensor.from_entries((2, 3), ([1, 0, 1, 0], [2, 1, 2, 0]), [1.0, 2, 3, 0], "dcsr")
    assert (T.shape, T.type, T.nnz, T.prune().nnz) == ((2, 3), "f64", 3, 2)
    assert_array_equal(T.coordinates(1), [0, 1, 2])
    assert not T.positions(1).flags.writeable
    T.values()[0] = 9
    T.write(tmp_path / "T.mtx")
    assert_array_equal(tulle.read(tmp_path / "T.mtx", "coo", "i32").to_numpy(), [[9, 2, 0], [0, 0, 4]])

    columns = np.array([0, 2], np.uint8)
    borrowed = tulle.Tensor.from_buffers((1, 3), "csr", x[:2], {1: np.array([0, 2])}, {1: columns})
    assert tulle.evaluate(SPMV, A=borrowed, x=x) == [1001]
    columns[1] = 200
    for use in (borrowed.to_numpy, lambda: tulle.evaluate(SPMV, A=borrowed, x=x)):
        with pytest.raises(tulle.Error, match="coordinate 200 is out of range"):
            use()


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"x": x[:2]}, r"index j has extent 3 in dimension 1 of A, but 2 in dimension 0 of x\n.*\n +\^"),
        ({}, "no tensor is given for the operand x"),
        ({"x": x, "z": x}, "the program has no tensor z"),
        ({"x": "text"}, "tensor x: it is not an array of numbers"),
        ({"x": None}, "tensor x: it is not an array of numbers"),
        ({"x": torch.empty(3, device="meta")}, "tensor x: it is on the device meta"),
        ({"x": torch.zeros(3, dtype=torch.float8_e5m2)}, "tensor x: Tulle has no type for its elements"),
        ({"x": x, "y": np.frombuffer(x.tobytes())}, "the result y views read-only memory"),
        ({"x": x, "y": [0.0] * 3}, "tensor y: it is a result, but Tulle cannot write it in place"),
    ],
)
def test_errors_name_their_cause(A, tensors, message):
    with pytest.raises(tulle.Error, match=message):
        tulle.evaluate(SPMV, A=A, **tensors)


@pytest.mark.parametrize(
    ("subscripts", "message"), [("i;j", "not a list"), ("i,j", "2 operands"), ("i->k", "no operand has")]
)
def test_einsum_errors(subscripts, message):
    with pytest.raises(tulle.Error, match=message):
        tulle.einsum(subscripts, x)
