"""Each layout of each host, against that host's dense result."""

import numpy as np
import pytest
import scipy.sparse
import torch
from numpy.testing import assert_allclose, assert_array_equal

import tulle

RANDOM = np.random.default_rng(0)
CELLS = RANDOM.uniform(1, 2, (4, 6)) * (RANDOM.random((4, 6)) < 0.5)
CELLS[2] = 0
X = RANDOM.random((6, 3))
SPMM = "Y(i,k) = A(i,j) * X(j,k)"
# It is not linear, and merges two operands, so it is wrong if order or duplicates are mishandled.
ELEMENTWISE = "C(i,j) = A(i,j) * A(i,j) + B(i,j)"


def disordered_entries():
    """Each entry in two parts, with the columns of a row descending."""
    rows, columns = (np.repeat(each, 2) for each in np.nonzero(CELLS))
    order = np.lexsort((-columns, rows))
    rows, columns = rows[order], columns[order]
    return np.searchsorted(rows, np.arange(5)), rows, columns, CELLS[rows, columns] / 2


STARTS, ROWS, COLUMNS, HALVES = disordered_entries()


def with_data(matrix, change):
    matrix.data = change(matrix.data)
    return matrix


SCIPY = {
    **{name: scipy.sparse.coo_array(CELLS).asformat(name) for name in ("csr", "csc", "coo", "dia", "lil", "dok")},
    **{f"bsr{block}": scipy.sparse.bsr_array(CELLS, blocksize=block) for block in ((2, 3), (1, 2), (2, 1), (1, 1))},
    "csr_matrix": scipy.sparse.csr_matrix(CELLS),
    "unsorted csr": scipy.sparse.csr_array((HALVES, COLUMNS, STARTS), (4, 6)),
    "unsorted coo": scipy.sparse.coo_array((HALVES[::-1], (ROWS[::-1], COLUMNS[::-1])), (4, 6)),
    "unsorted bsr": scipy.sparse.bsr_array((RANDOM.random((3, 2, 2)), [2, 0, 2], [0, 3, 3]), (4, 6)),
    "short diagonals": scipy.sparse.dia_array((RANDOM.random((3, 4)), [1, -9, 0]), (4, 6)),
    "long diagonals": scipy.sparse.dia_array((RANDOM.random((2, 18))[:, ::2], [3, -1]), (4, 6)),
    "reversed blocks": with_data(scipy.sparse.bsr_array(CELLS, blocksize=(2, 3)), lambda data: data[:, ::-1]),
    "empty": scipy.sparse.csr_array((4, 6)),
}


@pytest.mark.parametrize("name", SCIPY)
def test_scipy(name):
    A = SCIPY[name]
    cells = A.toarray()
    product = tulle.evaluate(SPMM, A=A, X=X)
    assert type(product) is np.ndarray
    assert_allclose(product, cells @ X)
    total = tulle.evaluate(ELEMENTWISE, A=A, B=A)
    assert scipy.sparse.isspmatrix(total) == scipy.sparse.isspmatrix(A)
    assert_allclose(total.toarray(), cells * cells + cells)
    assert_allclose(tulle.einsum("ij,kj->ik", A, A).toarray(), cells @ cells.T)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr(2,3)", "dia"])
def test_scipy_result_in_a_stated_format(format):
    result = tulle.einsum("ij->ij", SCIPY["csr"], format=format)
    assert result.format == format[:3]
    assert_array_equal(result.toarray(), CELLS)


def test_scipy_of_other_orders():
    row, cube = CELLS[0], CELLS.reshape(2, 2, 6)
    for vector in (scipy.sparse.csr_array(row), scipy.sparse.coo_array(row)):
        assert_allclose(tulle.einsum("j,j->j", vector, X[:, 0]).toarray(), row * X[:, 0])
    assert_allclose(tulle.einsum("aij,jk->aik", scipy.sparse.coo_array(cube), X).toarray(), cube @ X)


def torch_layouts():
    cells = torch.tensor(CELLS)
    csr = cells.to_sparse_csr()
    starts, rows, columns, halves = map(torch.tensor, (STARTS, ROWS, COLUMNS, HALVES))
    return {
        "coo": cells.to_sparse(),
        "uncoalesced": torch.sparse_coo_tensor(torch.stack((rows, columns), 1).T, halves, (4, 6)),
        "csr": csr,
        "int32": torch.sparse_csr_tensor(csr.crow_indices().int(), csr.col_indices().int(), csr.values(), (4, 6)),
        "unsorted csr": torch.sparse_csr_tensor(starts, columns, halves, (4, 6)),
        "one value": torch.sparse_csr_tensor(starts, columns, halves[:1].expand(len(halves)), (4, 6)),
        "csc": cells.to_sparse_csc(),
        "bsr": cells.to_sparse_bsr((2, 3)),
        "bsc": cells.to_sparse_bsc((2, 1)),
        "column-major blocks": cells.T.to_sparse_bsr((3, 2)).transpose(0, 1),
        "empty": torch.zeros(4, 6).double().to_sparse_csr(),
    }


TORCH = torch_layouts()


def checked_dense(result):
    """Builds a sparse result again, with PyTorch's own checks of its indices."""
    with torch.sparse.check_sparse_tensor_invariants():
        if result.layout is torch.sparse_coo:
            torch.sparse_coo_tensor(result.indices(), result.values(), result.shape, is_coalesced=True)
        elif result.layout in (torch.sparse_csr, torch.sparse_bsr):
            torch.sparse_compressed_tensor(
                result.crow_indices(), result.col_indices(), result.values(), result.shape, layout=result.layout
            )
        elif result.layout in (torch.sparse_csc, torch.sparse_bsc):
            torch.sparse_compressed_tensor(
                result.ccol_indices(), result.row_indices(), result.values(), result.shape, layout=result.layout
            )
    return result.to_dense()


@pytest.mark.parametrize("name", TORCH)
def test_torch(name):
    A, x = TORCH[name], torch.tensor(X)
    cells = A.to_dense()
    torch.testing.assert_close(tulle.evaluate(SPMM, A=A, X=x), cells @ x)
    total = tulle.evaluate(ELEMENTWISE, A=A, B=A)
    assert total.layout is not torch.strided
    torch.testing.assert_close(checked_dense(total), cells * cells + cells)
    scaled = tulle.einsum("ij,j->ij", A, x[:, 0])
    assert scaled.layout is A.layout
    torch.testing.assert_close(checked_dense(scaled), cells * x[:, 0])


@pytest.mark.parametrize(
    "convert",
    [
        lambda cells: cells.to_sparse(),
        lambda cells: cells.to_sparse(1),
        lambda cells: cells.to_sparse(2),
        lambda cells: cells.to_sparse_csr(dense_dim=1),
        lambda cells: cells.to_sparse_bsc((2, 2), dense_dim=1),
        lambda cells: cells.to_sparse_csr(),
        lambda cells: cells.to_sparse_csc(),
        lambda cells: cells.to_sparse_bsr((2, 3)),
    ],
)
def test_torch_batched_and_hybrid(convert):
    cells = torch.tensor(np.stack((CELLS, 2 * CELLS[:, ::-1])))
    A = convert(cells)
    result = tulle.evaluate("C(b,i,j) = A(b,i,j) * A(b,i,j)", A=A)
    assert result.layout is A.layout
    torch.testing.assert_close(checked_dense(result), cells * cells)
    torch.testing.assert_close(tulle.einsum("bij,bij->i", A, cells), (cells * cells).sum((0, 2)))


def test_uneven_batches_come_as_coo():
    A = torch.tensor([[[1.0, 2], [0, 0]], [[0, 3], [4, 0]]]).to_sparse_csr()
    result = tulle.evaluate("C(b,i,j) = A(b,i,j) + A(b,j,i)", A=A)
    assert result.layout is torch.sparse_coo
    torch.testing.assert_close(checked_dense(result), A.to_dense() + A.to_dense().mT)


@pytest.mark.parametrize("kind", ["offsets", "lengths", "transposed"])
def test_torch_jagged(kind):
    values, lengths = torch.tensor(X), torch.tensor([1, 0, 3]) if kind == "lengths" else None
    J = torch.nested.nested_tensor_from_jagged(values, torch.tensor([0, 2, 2, 6]), lengths)
    rows, access = J.unbind(), "J(b,j,d)"
    if kind == "transposed":
        J, access = J.transpose(1, 2), "J(b,d,j)"
    sums = tulle.evaluate(f"s(b,d) = sum[j]({access} + 1)", J=J)
    torch.testing.assert_close(sums, torch.stack([(row + 1).sum(0) for row in rows]))
    result = tulle.evaluate(f"E{access[1:]} = exp({access})", J=J)
    torch.testing.assert_close(result.unbind(), [row.exp() for row in J.unbind()])
    assert (result.shape == J.shape) == (kind != "lengths")


STRIDED = {
    "fortran": np.asfortranarray(X),
    "sliced": np.repeat(X, 2, 1)[:, ::2],
    "reversed": X[::-1, ::-1],
    "mixed signs": X[::-1],
    "broadcast": np.broadcast_to(X[0], X.shape),
    "other byte order": X.astype(X.dtype.newbyteorder()),
    "misaligned": np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    "empty": X[:, :0],
    "lists": X.tolist(),
}


@pytest.mark.parametrize("name", STRIDED)
def test_numpy_strides(name):
    assert_allclose(tulle.evaluate(SPMM, A=SCIPY["csr"], X=STRIDED[name]), CELLS @ STRIDED[name])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8", "uint8", "int64", "bool", "complex64"])
def test_torch_types(dtype):
    cells = torch.tensor(CELLS).round().to(getattr(torch, dtype))
    torch.testing.assert_close(tulle.einsum("ij,ij->ij", cells.to_sparse(), cells).to_dense(), cells * cells)


def test_torch_lazy_flags():
    z = torch.tensor([1 + 2j, 3 - 4j])
    for lazy in (z.conj(), z.conj().imag):
        torch.testing.assert_close(tulle.einsum("i,i->i", lazy, lazy), lazy * lazy)


class Foreign:
    """An array of another library, which follows the array API standard."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __array_namespace__(self):
        return Foreign

    @staticmethod
    def from_dlpack(array):
        return Foreign(np.from_dlpack(array))


def test_dlpack():
    assert_allclose(tulle.evaluate(SPMM, A=Foreign(CELLS), X=Foreign(X[::-1])).array, CELLS @ X[::-1])


@pytest.mark.parametrize("format", ["dcsc", "ell", "sell(2)", "bsr(3,4)", "nm(3,3)", "csr, crdWidth = 8"])
def test_tulle_formats(format):
    A = tulle.Tensor(SCIPY["unsorted csr"], format)
    assert_allclose(tulle.evaluate(SPMM, A=A, X=X), CELLS @ X)
    assert_allclose(tulle.evaluate(ELEMENTWISE, A=A, B=A).to_numpy(), CELLS * CELLS + CELLS)
    assert_array_equal(A.to_scipy().toarray(), CELLS)
    assert_array_equal(checked_dense(A.to_torch()), CELLS)
