"""The manual's snippets, the example, the benchmark and the stubs."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if SNIPPET.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page):
    exec("".join(SNIPPET.findall(page.read_text())), {})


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
