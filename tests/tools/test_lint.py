import json
import shutil
from pathlib import Path

import pytest

from tools.includes import wrong_includes
from tools.tidy import Tidy

ROOT = Path(__file__).resolve().parents[2]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("folder", "header", "allowed"),
    [
        ("map", "core/pose.h", True),
        ("core", "map/map.h", False),
        ("core", "map", True),
        ("map", "grpcpp/grpcpp.h", False),
        ("map", "../server/store.h", False),
        ("server", "roadlens/v1/world.pb.h", True),
        ("server", "embree3/rtcore.h", False),
        ("client/cpp", "core/pose.h", False),
        ("render/top", "render/base/a.h", True),
        ("render/top", "core/pose.h", True),
        ("render/top", "map/map.h", False),
        ("render/base", "render/top/a.h", False),
        ("tests/map", "server/store.h", True),
    ],
)
def test_includes_follow_the_dependency_table(tmp_path, folder, header, allowed):
    write(tmp_path / "render/base/CMakeLists.txt", "roadlens_library(base roadlens_core)")
    write(tmp_path / "render/top/CMakeLists.txt", "roadlens_library(top\n roadlens_base)")
    file = write(tmp_path / folder / "file.cc", f'#include "{header}"\n')
    assert (not list(wrong_includes(tmp_path, file))) == allowed


def checkout(root, header="struct Good {};\n", flags=""):
    """A project of one source, one header and one generated header that breaks the rules."""
    write(root / "deploy/apt-packages.txt", "")
    shutil.copy(ROOT / ".clang-tidy", root)
    write(root / "core/a.h", header)
    write(root / "build/generated/made.pb.h", "class badly_named {};\n")
    source = write(root / "core/a.cc", '#include "core/a.h"\n#include "made.pb.h"\n')
    command = f"c++ {flags} -I{root} -isystem {root}/build/generated -c {source}"
    entry = {"directory": str(root), "file": str(source), "command": command}
    write(root / "build/compile_commands.json", json.dumps([entry]))
    return root


def test_tidy_results_are_shared_by_content_and_headers_are_checked(tmp_path, capsys):
    def check(root):
        passed = Tidy(root, tmp_path / "cache").check([root / "core/a.h"], jobs=1)
        return passed, capsys.readouterr().out

    assert check(checkout(tmp_path / "first")) == (True, "clang-tidy: 1 to check, 0 cached\n")
    assert check(checkout(tmp_path / "second")) == (True, "clang-tidy: 0 to check, 1 cached\n")
    assert "1 to check" in check(checkout(tmp_path / "flags", flags="-DOTHER"))[1]
    for _ in range(2):
        passed, output = check(checkout(tmp_path / "bad", header="class bad_name {};\n"))
        assert not passed
        assert "core/a.h:1:7: error: invalid case style" in output
