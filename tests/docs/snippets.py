"""Makes the manual's examples into tests.

snippets.py console PAGE BIN    runs the page's `console` blocks with BIN first on the path, and compares their output
snippets.py program PAGE OUT    writes OUT, a .c or .cpp program, from the page's blocks in that language; each sees
                                the names of those before it
snippets.py test PAGE OUT       writes the same as a GoogleTest
snippets.py quotes PAGE FOLDER  checks that each `cmake` and `json` block is part of a file in FOLDER
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"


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
        settings["CPATH"] = ":".join(str(ROOT / part / "include") for part in ("compiler", "runtime", "templates"))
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
            status = 1 if re.search("^tulle: ", shown, re.MULTILINE) else 0
            if done.returncode != status or not doctest.OutputChecker().check_output(
                shown, done.stdout, doctest.ELLIPSIS
            ):
                sys.exit(f"$ {command}\n{done.stdout}(status {done.returncode}), but {page} shows:\n{shown}")


def write_program(page: Path, out: Path, opening: str = "int main(void)") -> None:
    language = out.suffix[1:]
    found = blocks(page, language)
    # A class or function that starts in the first column and ends there cannot stand inside main.
    is_global = re.compile(
        r"^(?:#include|using namespace) .*\n|^(?:struct|static) .*\{\n(?:(?:  .*)?\n)*\};?\n", re.MULTILINE
    )
    head = "".join(line for block in found for line in is_global.findall(block))
    body = "".join("{\n" + is_global.sub("", block) for block in found) + "}" * len(found)
    prelude = "#include <cassert>\n#include <iostream>" if language == "cpp" else "#include <assert.h>"
    out.write_text(f"#undef NDEBUG\n{prelude}\n{head}{opening} {body}\n")


def write_test(page: Path, out: Path) -> None:
    write_program(page, out, f"#include <gtest/gtest.h>\nTEST(Manual, {page.stem})")


def check_quotes(page: Path, folder: Path) -> None:
    files = [file.read_text().split() for file in folder.iterdir()]
    for block in blocks(page, "(?:cmake|json)"):
        if not any(" ".join(block.split()) in " ".join(words) for words in files):
            sys.exit(f"{page} quotes what no file in {folder} has:\n{block}")


if __name__ == "__main__":
    actions: dict[str, Callable[[Path, Path], None]] = {
        "console": run_console,
        "program": write_program,
        "test": write_test,
        "quotes": check_quotes,
    }
    actions[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
