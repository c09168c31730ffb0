"""Sharing a process: threads, the GIL, forks and imports."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import tulle

A = scipy.sparse.random_array((2000, 2000), density=0.02, format="csr", rng=0)
X = np.random.default_rng(0).random((2000, 32))


def run_python(code, **settings):
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300, env=os.environ | settings)


def test_scipy_and_pytorch_are_optional():
    run_python("""
import sys
sys.modules["scipy"] = sys.modules["torch"] = None
import tulle
assert tulle.einsum("ij,j", tulle.Tensor([[0, 2]], "csr"), [3, 4]) == [8]
""")


@pytest.mark.parametrize("modules", ["torch, tulle", "tulle, torch"])
def test_pytorchs_threads_are_shared(modules):
    run_python(
        f"""
import os, {modules}
threads = lambda: set(os.listdir("/proc/self/task"))
torch.set_num_threads(1)
x = torch.ones(1 << 22)
alone = threads()
tulle.einsum("i,i", x, x)
assert threads() == alone
torch.set_num_threads(2)
x.sin()
shared = threads()
assert tulle.einsum("i,i", x, x) == len(x)
assert threads() == shared > alone
""",
        OMP_NUM_THREADS="2",
    )


@pytest.mark.parametrize("action", ["bind", "call"])
def test_other_threads_run_meanwhile(action):
    kernel = tulle.compile("Y(i,k) = A(i,j) * X(j,k) / 3", threads=1)
    # With no time slices, another thread runs only if the GIL is released.
    interval = sys.getswitchinterval()
    has_run, may_run = threading.Event(), threading.Lock()
    may_run.acquire()
    other = threading.Thread(target=lambda: may_run.acquire() and has_run.set())
    step = kernel.bind(A=A, X=X)
    sys.setswitchinterval(1000)
    try:
        other.start()
        may_run.release()
        for _ in range(20_000):
            step() if action == "call" else kernel.bind(A=A, X=X)
            if has_run.is_set():
                break
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def product(columns):
    return tulle.compile("Y(i,k) = A(i,j) * X(j,k)", threads=2)(A=A, X=X[:, :columns])


def test_a_kernel_serves_many_threads():
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda columns: tulle.einsum("ij,jk", A, X[:, :columns]), [8, 32] * 8):
            assert_allclose(result, A @ X[:, : result.shape[1]])


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_compiles_and_uses_threads():
    product(32)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for result in pool.map_async(product, [32, 5]).get(timeout=300):
            assert_allclose(result, A @ X[:, : result.shape[1]])
    assert_allclose(product(32), A @ X)
