"""Checks the given files and folders, or the whole project. Run it as ./dev lint."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from tools.includes import wrong_includes
from tools.tidy import Tidy

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ["core", "map", "render", "server", "client", "tests", "tools", "examples"]
PACKAGE = ROOT / "client/python/roadlens"
# The package as it is imported, with its generated stubs.
BUILT_PACKAGE = ROOT / "build/python/roadlens"


def _run(*command: str | Path) -> bool:
    environment = {**os.environ, "MYPYPATH": str(BUILT_PACKAGE.parent)}
    return subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode == 0


def _check_cpp(files: list[Path]) -> dict[str, bool]:
    wrong = [message for file in files for message in wrong_includes(ROOT, file)]
    for message in wrong:
        print(message, flush=True)
    prefix = shlex.split(os.environ.get("ROADLENS_TIDY_PREFIX", ""))
    tidy = Tidy(ROOT, Path(os.environ["ROADLENS_CACHE"]) / "clang-tidy", prefix)
    return {
        "includes": not wrong,
        "clang-format": _run("clang-format", "--dry-run", "--Werror", *files),
        "clang-tidy": tidy.check(files, int(os.environ["ROADLENS_JOBS"])),
    }


def _check_python(files: list[Path]) -> dict[str, bool]:
    results = {
        "ruff format": _run("ruff", "format", "--quiet", "--check", *files),
        "ruff check": _run("ruff", "check", "--quiet", *files),
    }
    typed = {
        BUILT_PACKAGE if file.is_relative_to(PACKAGE) else file
        for file in files
        if not file.is_relative_to(ROOT / "tests")
    }
    if typed:
        results["mypy"] = _run("mypy", *sorted(typed))
    return results


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    paths = [path.resolve() for path in parser.parse_args().paths]
    for path in paths:
        if not path.exists() or ROOT not in [path, *path.parents]:
            parser.error(f"{path} is not in the project")
    if not paths or ROOT in paths:
        paths = [ROOT / folder for folder in SOURCE_FOLDERS]
    files = sorted({file for path in paths for file in [path, *path.rglob("*")]})

    results: dict[str, bool] = {}
    if python := [file for file in files if file.suffix == ".py"]:
        results |= _check_python(python)
    if cpp := [file for file in files if file.suffix in {".cc", ".h"}]:
        results |= _check_cpp(cpp)
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint failed: {', '.join(failed)}" if failed else f"lint passed: {', '.join(results)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
