"""Builds a wheel that carries its shared libraries and their licences. Run it as ./dev wheel."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The Debian source packages whose libraries the wheel may carry, and the terms that it uses them
# under. No library's own code is copyleft. Read a package's copyright file before you add it.
REVIEWED = {
    "abseil": "Apache-2.0",
    "c-ares": "MIT",
    "civetweb": "MIT AND Zlib",
    "fmtlib": "MIT",
    "glm": "MIT",
    "grpc": "Apache-2.0 AND BSD-3-Clause",
    "highway": "Apache-2.0",
    "jemalloc": "BSD-2-Clause",
    "libdeflate": "MIT",
    "libjpeg-turbo": "IJG AND BSD-3-Clause AND Zlib",
    "libstb": "MIT",
    "meshoptimizer": "MIT",
    "nlohmann-json3": "MIT",
    "onetbb": "Apache-2.0",
    "openssl": "Apache-2.0",
    "prometheus-cpp": "MIT",
    "protobuf": "BSD-3-Clause",
    "pugixml": "MIT",
    "re2": "BSD-3-Clause",
    "spdlog": "MIT",
    "tinygltf": "MIT AND BSL-1.0",
}
# These are all headers, so they are compiled into the programs and are no library of the wheel's.
_HEADER_PACKAGES = ["libglm-dev", "nlohmann-json3-dev"]
_NOTICE = """The programs in roadlens/bin and the libraries in roadlens.libs hold code from these
Debian source packages. Each one's copyright notices and licence are in the file of its name.
Some of those files also name the GPL, for Debian's packaging or for tools and examples.
The source of each version is at https://snapshot.debian.org/package/.
This software is based in part on the work of the Independent JPEG Group.

"""


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _module(*arguments: str | Path) -> None:
    # With build/'s compiler and flags, ccache spares most of the work.
    environment = {"CC": "cc", "CXX": "c++", "ROADLENS_WERROR": "ON", **os.environ}
    environment["CMAKE_BUILD_PARALLEL_LEVEL"] = os.environ["ROADLENS_JOBS"]
    subprocess.run([sys.executable, "-m", *arguments], check=True, env=environment, stdout=2)


def write_licences(libraries: Iterable[str], folder: Path) -> None:
    """Saves the terms of each library, by the file name that auditwheel gave it, in `folder`."""
    names = {re.sub(r"-[0-9a-f]{8}(?=\.so)", "", name) for name in libraries}
    known = _output("dpkg-query", "-S", "/*lib/*-linux-gnu/lib*.so*").splitlines()
    owner = {Path(line.split()[-1]).name: line.split(":")[0] for line in known}
    owners = {owner[name] for name in names}
    fields = "-f=${Package} ${source:Package} ${source:Version}\n"
    listed = _output("dpkg-query", "-W", fields, *sorted(owners), *_HEADER_PACKAGES)
    rows = [line.split() for line in listed.splitlines()]
    sources = {source: (package, version) for package, source, version in rows}
    if unknown := sorted(sources.keys() - REVIEWED.keys()):
        sys.exit(f"tools/make_wheel.py: {', '.join(unknown)} is not in REVIEWED")
    folder.mkdir(parents=True)
    notice = _NOTICE
    for source, (package, version) in sorted(sources.items()):
        terms = Path("/usr/share/doc", package, "copyright").read_text("utf-8")
        (folder / f"{source}.txt").write_text(terms, "utf-8")
        # Debian keeps one copy of the long licences, which each package only points to.
        for name in re.findall(r"/usr/share/common-licenses/([\w+.-]*[\w+])", terms):
            shutil.copyfile(Path("/usr/share/common-licenses", name), folder / f"{name}.txt")
        notice += f"{source} {version}: {REVIEWED[source]}\n"
    (folder / "NOTICE.txt").write_text(notice, "utf-8")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        _module("pip", "wheel", "--verbose", "--no-deps", "-w", work / "plain", ROOT)
        _module("auditwheel", "repair", "-w", work / "repaired", *work.glob("plain/*.whl"))
        _module("wheel", "unpack", "-d", work / "unpacked", *work.glob("repaired/*.whl"))
        (tree,) = work.glob("unpacked/*")
        (about,) = tree.glob("*.dist-info")
        libraries = [path.name for path in tree.glob("roadlens.libs/*")]
        write_licences(libraries, about / "licenses" / "third-party")
        _module("wheel", "pack", "-d", work, tree)
        (wheel,) = work.glob("*.whl")
        (ROOT / "dist").mkdir(exist_ok=True)
        for earlier in ROOT.glob("dist/roadlens-*.whl"):
            earlier.unlink()
        print(shutil.move(wheel, ROOT / "dist"))


if __name__ == "__main__":
    main()
