"""Times whole calls from Python, on SciPy's and on PyTorch's matrices, against the faster of those two libraries."""

import argparse
import os
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from operator import matmul
from pathlib import Path
from typing import Any

# Unpinned, two threads at times share a core, and each call then waits for a time slice.
os.environ.setdefault("OMP_PROC_BIND", "true")

import numpy as np
import scipy.io
import scipy.sparse
import torch

import tulle

Call = Callable[[], Any]
RANDOM = np.random.default_rng(0)
ROUNDS = 3
MAX_PRODUCTS = 5e7


@dataclass
class Race:
    """Calls by the kind of matrix that they take."""

    peers: dict[str, Call]
    ours: dict[str, Call]


def in_torch(matrix: Any, bits: int) -> Any:
    indices = (torch.tensor(array, dtype=getattr(torch, f"int{bits}")) for array in (matrix.indptr, matrix.indices))
    return torch.sparse_csr_tensor(*indices, torch.tensor(matrix.data), matrix.shape, check_invariants=True)


def race(notation: str, with_scipy: Callable[..., Any] | None, with_torch: Callable[..., Any], **operands: Any) -> Race:
    """Dense operands come as PyTorch tensors, and are one block of memory for all sides, since alignment matters."""
    own = {name: value.numpy() if torch.is_tensor(value) else value for name, value in operands.items()}
    peers: dict[str, Call] = {"SciPy": partial(with_scipy, *own.values())} if with_scipy else {}
    ours: dict[str, Call] = {"SciPy": partial(tulle.evaluate, notation, **own)}
    for bits in (32, 64):
        own = {name: value if torch.is_tensor(value) else in_torch(value, bits) for name, value in operands.items()}
        peers[f"PyTorch {bits}"] = partial(with_torch, *own.values())
        ours[f"PyTorch {bits}"] = partial(tulle.evaluate, notation, **own)
    return Race(peers, ours)


def spmm(columns: int, A: Any) -> Race:
    X = torch.rand(A.shape[1], columns) + 0.5
    return race("Y(i,k) = A(i,j) * X(j,k)", matmul, matmul, A=A.astype(np.float32), X=X)


def sddmm(columns: int, M: Any) -> Race:
    """SciPy has no such product."""
    X, Y = (torch.rand(rows, columns) + 0.5 for rows in M.shape)
    notation = "S(i,j) = pattern(M(i,j)) * X(i,k) * Y(j,k)"
    return race(
        notation, None, lambda M, X, Y: torch.sparse.sampled_addmm(M, X, Y.T, beta=0), M=M.astype(np.float32), X=X, Y=Y
    )


def spgemm(A: Any) -> Race | None:
    """The peers are not asked to sort their results, though Tulle does."""
    B = A.copy() if A.shape[0] == A.shape[1] else A.T.tocsr()
    if np.diff(B.indptr)[A.indices].sum() > MAX_PRODUCTS:
        return None
    return race("C(i,k) = A(i,j) * B(j,k)", matmul, matmul, A=A, B=B)


def tiny_bound(A: Any) -> Race:
    x = RANDOM.random(A.shape[1])
    return Race({"SciPy": lambda: A @ x}, {"SciPy": tulle.compile("y(i) = A(i,j) * x(j)").bind(A=A, x=x)})


ROWS: dict[str, Callable[[Any], Race | None]] = {
    "spmm-32": partial(spmm, 32),
    "spmm-128": partial(spmm, 128),
    "sddmm-32": partial(sddmm, 32),
    "sddmm-128": partial(sddmm, 128),
    "spgemm": spgemm,
    "tiny-bound": tiny_bound,
}


def inputs(row: str, pattern: str) -> Iterator[tuple[str, Any]]:
    """Values are random and positive, so that nothing cancels."""
    loaders: dict[str, Call] = {"random": lambda: scipy.sparse.random_array((2000, 2000), density=0.01, rng=0)}
    if data := os.environ.get("TULLE_DATA"):
        files = sorted(Path(data, "matrices").glob("*.mtx*"))
        loaders = {file.name.partition(".")[0]: partial(scipy.io.mmread, file, spmatrix=False) for file in files}
    if row == "tiny-bound":
        loaders, pattern = (
            {"tridiagonal-10": lambda: scipy.sparse.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(10, 10))},
            "*",
        )
    for name in (name for name in loaders if fnmatch(name, pattern)):
        matrix = loaders[name]().tocsr()
        matrix.data = RANDOM.uniform(0.5, 1.5, matrix.nnz)
        yield name, matrix


def cells(result: Any) -> list[Any]:
    if isinstance(result, torch.Tensor) and result.is_sparse_csr:
        arrays = tuple(part.numpy() for part in (result.values(), result.col_indices(), result.crow_indices()))
        result = scipy.sparse.csr_array(arrays, result.shape)
    if not scipy.sparse.issparse(result):
        return [np.asarray(result)]
    result.sort_indices()
    return [result.indptr, result.indices, result.data]


def check(calls: list[Call]) -> None:
    expected = cells(calls[0]())
    for call in calls[1:]:
        *indices, values = cells(call())
        if not all(map(np.array_equal, indices, expected)) or not np.allclose(values, expected[-1], rtol=1e-3, atol=0):
            raise SystemExit("the results differ")


def seconds_per_call(call: Call, budget: float) -> float:
    count, start = 0, time.perf_counter()
    while True:
        for _ in range(batch := max(count, 1)):
            call()
        count += batch
        if (spent := time.perf_counter() - start) > budget / 2:
            return spent / count


def medians(calls: list[Call], seconds: float) -> list[float]:
    """The sides take turns."""
    rounds = [[seconds_per_call(call, seconds / ROUNDS / len(calls)) for call in calls] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def run_row(row: str, pattern: str, seconds: float) -> None:
    ratios: dict[str, list[float]] = {}
    for name, matrix in inputs(row, pattern):
        if not (sides := ROWS[row](matrix)):
            continue
        calls = [*sides.peers.values(), *sides.ours.values()]
        check(calls)
        times = medians(calls, seconds)
        peers = dict(zip(sides.peers, times, strict=False))
        line = f"{row:10} {name:26} {min(peers.values()) * 1e6:9.1f} us"
        for host, own in zip(sides.ours, times[len(peers) :], strict=True):
            # A ratio compares equal index widths, except that SciPy always counts.
            rival = "PyTorch 64" if host == "PyTorch 64" else "PyTorch 32"
            ratio = min(time for peer, time in peers.items() if peer in ("SciPy", rival)) / own
            ratios.setdefault(host, []).append(ratio)
            line += f"   {host} {ratio:5.2f}x"
        print(line, flush=True)
    for host, found in ratios.items():
        print(
            f"{row} on {host}: mean {statistics.geometric_mean(found):.2f}x, worst {min(found):.2f}x, of {len(found)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help=f"names or shell patterns, of: {' '.join(ROWS)}")
    parser.add_argument("--inputs", default="*", help="a shell pattern")
    parser.add_argument("--seconds", type=float, default=0.5, help="the time for each row and input")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")
    for row in (row for row in ROWS if any(fnmatch(row, pattern) for pattern in options.rows)):
        run_row(row, options.inputs, options.seconds)
