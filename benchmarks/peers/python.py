"""Times SciPy and PyTorch for python.cpp. Arrays travel as .npy files in the folder given as the argument."""

import os
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The benchmark pins its main thread, and a child would inherit that one core.
os.sched_setaffinity(0, range(os.cpu_count() or 1))

import numpy as np
import scipy.io
import scipy.sparse

Call = Callable[[], Any]
BLOCK_SIZE = 4
# Idle OpenMP threads spin for a while, and would take a core from the other process.
SPIN_SECONDS = 0.02


@dataclass
class Problem:
    folder: Path
    shape: tuple[int, int]
    file: str

    def array(self, name: str) -> Any:
        return np.load(self.folder / f"{name}.npy")

    def csr(self) -> Any:
        return scipy.sparse.csr_array((self.array("values0"), self.array("inner"), self.array("outer")), self.shape)


def sorted_matrix(matrix: Any) -> Any:
    matrix.sort_indices()
    return matrix


def csr_to_csc(problem: Problem) -> Call:
    matrix = problem.csr()
    return lambda: sorted_matrix(matrix.tocsc())


def csr_to_bsr(problem: Problem) -> Call:
    matrix = problem.csr()
    return lambda: sorted_matrix(matrix.tobsr((BLOCK_SIZE, BLOCK_SIZE)))


def coo_to_csr(problem: Problem) -> Call:
    coordinates = (problem.array("outer"), problem.array("inner"))
    matrix = scipy.sparse.coo_array((problem.array("values0"), coordinates), problem.shape)
    return lambda: sorted_matrix(matrix.tocsr())


def read_file(problem: Problem) -> Call:
    return lambda: scipy.io.mmread(problem.file, spmatrix=False)


def sddmm(problem: Problem) -> Call:
    import torch

    outer, inner, values = (torch.tensor(problem.array(name)) for name in ("outer", "inner", "values0"))
    mask = torch.sparse_csr_tensor(outer, inner, values, problem.shape, check_invariants=True)
    x, y = (torch.tensor(problem.array(f"values{n + 1}")).reshape(problem.shape[n], -1) for n in (0, 1))
    scores = mask.clone()
    return lambda: torch.sparse.sampled_addmm(mask, x, y.T, beta=0, out=scores)


def sddmm_spmm(problem: Problem) -> Call:
    import torch

    scores = sddmm(problem)
    v = torch.tensor(problem.array("values3")).reshape(problem.shape[1], -1)
    out = torch.empty(problem.shape[0], v.shape[1])
    return lambda: torch.mm(scores(), v, out=out)


TASKS = {task.__name__: task for task in (csr_to_csc, csr_to_bsr, coo_to_csr, read_file, sddmm, sddmm_spmm)}


def save(result: Any, folder: Path) -> str:
    if not scipy.sparse.issparse(result):
        np.save(folder / "values.npy", (result.values() if result.is_sparse_csr else result).numpy().ravel())
        return "dense"
    matrix = result.tocsr() if result.format == "coo" else result
    for name, array in (("outer", matrix.indptr), ("inner", matrix.indices), ("values", matrix.data)):
        np.save(folder / f"{name}.npy", array.ravel())
    return "sparse"


def seconds_for(call: Call, calls: int) -> tuple[float, Any]:
    time.sleep(SPIN_SECONDS)
    result = call()
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    seconds = time.perf_counter() - start
    time.sleep(SPIN_SECONDS)
    return seconds, result


def serve(folder: Path) -> None:
    for line in sys.stdin:
        match line.rstrip("\n").split(" ", maxsplit=4):
            case ["prepare", task, rows, columns, file]:
                call = TASKS[task](Problem(folder, (int(rows), int(columns)), file))
                print("ready", flush=True)
            case ["time", calls]:
                seconds, result = seconds_for(call, int(calls))
                print(seconds, flush=True)
            case ["save"]:
                print(save(result, folder), flush=True)
            case _:
                sys.exit(f"unknown request: {line}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")
    serve(Path(sys.argv[1]))
