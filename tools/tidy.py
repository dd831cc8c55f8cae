"""Runs clang-tidy, and remembers clean results by content so that checkouts share them."""

import hashlib
import json
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.includes import reachable_files

# Warnings are the compiler's job, and kernels read the same on every instruction set.
_OPTIONS = ["--quiet", "--extra-arg=-w", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC"]


def _tool_versions(root: Path) -> str:
    """Stands in for the content of clang-tidy and of the system's headers."""
    listed = (root / "deploy/apt-packages.txt").read_text().split()
    libraries = [name for name in listed if name.startswith("lib") and name.endswith("-dev")]
    query = ["dpkg-query", "-W", "clang-tidy-14", "libstdc++-12-dev", *libraries]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout


class Tidy:
    """clang-tidy on the checkout at `root`, which CMake has configured in build/."""

    def __init__(self, root: Path, cache: Path, prefix: Sequence[str] = ()) -> None:
        self._root = root
        self._build = root / "build"
        self._cache = cache
        self._command = [*prefix, "clang-tidy", "-p", str(self._build), *_OPTIONS]
        self._settings = [*_OPTIONS, (root / ".clang-tidy").read_text(), _tool_versions(root)]
        entries = json.loads((self._build / "compile_commands.json").read_text())
        self._flags = {Path(entry["file"]): entry["command"] for entry in entries}
        self._inputs = {
            source: self._read_by(source)
            for source in self._flags
            if not source.is_relative_to(self._build)
        }

    def check(self, files: list[Path], jobs: int) -> bool:
        """Prints the findings in `files`, and returns whether there were none."""
        self._cache.mkdir(parents=True, exist_ok=True)
        units = self._units(files)
        stale = [unit for unit in units if not self._stamp(unit).exists()]
        print(f"clang-tidy: {len(stale)} to check, {len(units) - len(stale)} cached", flush=True)
        with ThreadPoolExecutor(jobs) as pool:
            results = list(pool.map(self._run, stale))
        return all(results)

    def _read_by(self, file: Path) -> set[Path]:
        return reachable_files(file, [self._root, self._build / "generated"])

    def _units(self, files: list[Path]) -> list[Path]:
        """The sources to run on. A header is checked through one that includes it, if any does."""
        units = {file for file in files if file.suffix == ".cc"}
        for header in sorted(set(files) - units):
            users = [source for source, inputs in self._inputs.items() if header in inputs]
            if units.isdisjoint(users):
                units.add(min(users, key=lambda user: len(self._inputs[user]), default=header))
        return sorted(units)

    def _stamp(self, unit: Path) -> Path:
        """The file that exists if `unit`, as it now stands, has been found clean."""
        key = [*self._settings, self._flags.get(unit, "").replace(f"{self._root}", "")]
        for file in sorted(self._read_by(unit)):
            key += [str(file.relative_to(self._root)), file.read_text()]
        return self._cache / hashlib.sha256(json.dumps(key).encode()).hexdigest()

    def _run(self, unit: Path) -> bool:
        stamp = self._stamp(unit)
        result = subprocess.run(
            [*self._command, str(unit)], capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
        elif stamp == self._stamp(unit):  # Nothing was edited meanwhile.
            stamp.touch()
        return result.returncode == 0
