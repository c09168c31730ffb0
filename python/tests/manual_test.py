"""The manual's snippets, the example, the benchmark and the stubs."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tulle

ROOT = Path(__file__).resolve().parents[2]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if SNIPPET.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page):
    exec("".join(SNIPPET.findall(page.read_text())), {})


def json_in(page):
    return re.search(r"^```json\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)[1]


def test_tensor_in_json(tmp_path):
    (tmp_path / "shown.json").write_text(json_in("files.md"))
    assert tulle.read(tmp_path / "shown.json").to_numpy().tolist() == [[1, 0, 2], [0, np.inf, 0]]


def test_plan_in_json():
    kernel = tulle.compile("C(i,k) = A(i,j) * B(j,k)", plan=json_in("plans.md"))
    cells = np.eye(2, dtype=np.float32) * 3
    assert kernel(A=tulle.Tensor(cells, "csr"), B=cells).tolist() == [[9, 0], [0, 9]]


def test_graph_network_follows_pytorch():
    with pytest.raises(SystemExit, match="^0$"):
        runpy.run_path(str(ROOT / "examples/graph_network.py"), run_name="__main__")


def test_benchmark_agrees_with_the_peers(monkeypatch):
    monkeypatch.delenv("TULLE_DATA", raising=False)
    monkeypatch.setenv("OMP_PROC_BIND", "false")
    # PyTorch has SpGEMM only if it was built with MKL.
    subprocess.run([sys.executable, ROOT / "benchmarks/hosts.py", "--seconds", "0", "*-32", "tiny-bound"], check=True)


def test_stubs_are_current(tmp_path):
    generate = sys.executable, "-m", "nanobind.stubgen", "--exclude-values", "-m", "tulle._core"
    subprocess.run([*generate, "-o", tmp_path / "_core.pyi"], check=True)
    assert (tmp_path / "_core.pyi").read_text() == (ROOT / "python/tulle/_core.pyi").read_text()
