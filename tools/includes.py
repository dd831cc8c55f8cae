"""Reads #include lines, and checks that they point the way that dependencies run."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

# The other folders that each folder may include from. Tests may include anything.
MAY_USE = {
    "core": set(),
    "map": {"core"},
    "render": {"core", "map"},
    "server": {"core", "map", "render", "proto"},
    "client": {"proto"},
}
# The first part of an included path, where it is not the name of the folder that provides it.
PROVIDERS = {
    "roadlens": "proto",
    "google": "proto",
    "grpc": "proto",
    "grpcpp": "proto",
    "embree3": "tests",
    "GL": "tests",
    "gmock": "tests",
    "gtest": "tests",
    "rapidcheck.h": "tests",
}
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
_LIBRARY = re.compile(r"roadlens_library\(([^)]*)\)")


@functools.cache
def included_names(file: Path) -> list[str]:
    """The paths that `file` includes, as written."""
    return _INCLUDE.findall(file.read_text())


def reachable_files(file: Path, search: list[Path]) -> set[Path]:
    """`file` and all that it includes from the folders in `search`, at any depth."""
    found = {file}
    pending = [file]
    while pending:
        current = pending.pop()
        for name in included_names(current):
            candidates = (folder / name for folder in [current.parent, *search])
            header = next((path for path in candidates if path.is_file()), None)
            if header is not None and (header := header.resolve()) not in found:
                found.add(header)
                pending.append(header)
    return found


def _linked(root: Path, stage: str) -> set[str]:
    """The project libraries that a subfolder of render/ links, at any depth, and itself."""
    found = {stage}
    pending = [stage]
    while pending:
        build_file = root / "render" / pending.pop() / "CMakeLists.txt"
        if build_file.exists():
            arguments = " ".join(_LIBRARY.findall(build_file.read_text()))
            new = set(re.findall(r"roadlens_(\w+)", arguments)) - found
            found |= new
            pending += new
    return found


def wrong_includes(root: Path, file: Path) -> Iterator[str]:
    """A message for each include of `file` that its folder may not use."""
    place = file.relative_to(root)
    folder = place.parts[0]
    if folder not in MAY_USE:
        return
    for name in included_names(file):
        parts = name.split("/")
        provider = PROVIDERS.get(parts[0], parts[0] if len(parts) > 1 else "the standard library")
        if ".." in parts:
            yield f"{place}: includes {name}; expected a path from the project's root"
        elif provider not in {*MAY_USE, "proto", "tests"}:
            continue
        elif provider not in {folder, *MAY_USE[folder]}:
            yield f"{place}: includes {name}, but {folder}/ may not use {provider}/"
        elif folder == "render":
            stage = place.parts[1]
            library = parts[1] if provider == "render" else provider
            if library not in _linked(root, stage):
                yield f"{place}: includes {name}, but render/{stage} links no roadlens_{library}"
