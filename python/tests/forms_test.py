"""Many forms of a product, against NumPy, on matrices that are large enough for panels and twins."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tulle

FORMS = {
    "R(i,k) = 2 * u(i) * A(i,j) * v(j) * B(j,k)": lambda A, B, u, v: 2 * (u[:, None] * A * v) @ B,
    "R(k,i) = A(i,j) * B(j,k)": lambda A, B: (A @ B).T,
    "R(i,k) = A(i,j) * B(j,k) * X(i,k)": lambda A, B, X: A @ B * X,
    "R(i,k) = max(sum[j](A(i,j) * B(j,k)) - 50, 0)": lambda A, B: np.maximum(A @ B - 50, 0),
    "R(i,k) = A(i,j) * (B(j,k) + X(i,k))": lambda A, B, X: A @ B + A.sum(1)[:, None] * X,
    "R(i,k) = A(i,j) * (j < i) * B(j,k)": lambda A, B: np.tril(A, -1) @ B,
    "R(i,k) = max[j](A(i,j) * B(j,k))": lambda A, B: np.array([(row[:, None] * B).max(0) for row in A]),
    "R(i,k) = sum[j](A(i,j) * B(j,k)) + max[l](A(i,l) * v(l))": lambda A, B, v: A @ B + (A * v).max(1)[:, None],
    "X(i,k) += A(i,j) * B(j,k)": lambda A, B, X: X + A @ B,
    "R(j,k) = A(i,j) * X(i,k) * B(j,k) * u(i)": lambda A, B, X, u: (A.T * u) @ X * B,
    "R(j) = max[i](A(i,j) * u(i))": lambda A, u: (A * u[:, None]).max(0),
    "R(k) = A(i,j) * X(i,k) * B(j,k)": lambda A, B, X: (A @ B * X).sum(0),
    "S(i,j) = A(i,j) * X(i,k) * B(j,k); R(i,l) = S(i,j) * B(j,l)": lambda A, B, X: (A * (X @ B.T)) @ B,
    "R(b,i,k) = T(b,i,j) * H(b,j,k)": lambda T, H: T @ H,
    "R(b,i,j) = T(b,i,j) * X(i,k) * H(b,j,k)": lambda T, H, X: T * (X @ H.transpose(0, 2, 1)),
}
# Rows, columns, the width of the dense operands, and the share of the cells that are stored.
KINDS = {"panels": (600, 300, 70, 0.5), "few rows": (24, 900, 70, 0.7), "twins": (200, 300, 10, 0.1)}


def pattern(random, rows, columns, density):
    """Rows repeat, and many stop early or start late, which leaves whole panels and chunks empty."""
    stored = random.random((rows, columns)) < density
    stored &= np.arange(columns) < random.integers(0, 3 * columns, (rows, 1))
    stored &= np.arange(columns) >= random.integers(-2 * columns, columns, (rows, 1))
    return stored[np.repeat(np.arange(rows), random.integers(1, 5, rows))[:rows]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("notation", FORMS)
def test_form(notation, kind):
    random = np.random.default_rng(len(notation))
    m, n, k, density = KINDS[kind]
    shapes = {"A": (m, n), "T": (2, m, n), "B": (n, k), "H": (2, n, k), "X": (m, k), "u": m, "v": n}
    cells = {name: random.integers(1, 4, shapes[name]) * 1.0 for name in shapes if re.search(rf"\b{name}\(", notation)}
    formats = {name: format for name, format in (("A", "csr"), ("T", "csf")) if name in cells}
    for name in formats:
        cells[name] *= pattern(random, m, n, density)
    expected = FORMS[notation](**cells)
    operands = cells | {name: tulle.Tensor(cells[name], format) for name, format in formats.items()}
    result = tulle.compile(notation, threads=3)(**operands)
    assert_array_equal(tulle.Tensor(result).to_numpy(), expected)
