"""Makes the manual's examples into tests.

snippets.py console PAGE BIN   runs the page's `console` blocks with BIN first on the path, and compares their output
snippets.py cpp PAGE OUT       writes one program from the page's `cpp` blocks; each sees the names of those before it
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def blocks(page: Path, language: str) -> list[str]:
    found: list[str] = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    if not found:
        sys.exit(f"{page} has no {language} block")
    return found


def commands(page: Path) -> list[tuple[str, str]]:
    """Each `$ command`, with its continuation lines, and the output shown below it."""
    pattern = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
    return [match for block in blocks(page, "console") for match in pattern.findall(block)]


def run_console(page: Path, programs: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(EXAMPLES, Path(folder) / "examples")
        settings = {"PATH": f"{programs}:{os.environ['PATH']}", "TULLE_CACHE_DIR": f"{folder}/cache"}
        for command, shown in commands(page):
            done = subprocess.run(
                command,
                shell=True,
                cwd=folder,
                env=os.environ | settings,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            status = 1 if shown.startswith("tulle: ") else 0
            if done.returncode != status or not doctest.OutputChecker().check_output(
                shown, done.stdout, doctest.ELLIPSIS
            ):
                sys.exit(f"$ {command}\n{done.stdout}(status {done.returncode}), but {page} shows:\n{shown}")


def write_program(page: Path, out: Path) -> None:
    found = blocks(page, "cpp")
    is_global = re.compile(r"^(?:#include|using namespace) .*\n", re.MULTILINE)
    head = "".join(line for block in found for line in is_global.findall(block))
    body = "".join("{\n" + is_global.sub("", block) for block in found) + "}" * len(found)
    out.write_text(f"#undef NDEBUG\n#include <cassert>\n#include <iostream>\n{head}int main() {body}\n")


if __name__ == "__main__":
    {"console": run_console, "cpp": write_program}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
