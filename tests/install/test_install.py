"""The packages, from what is already built. prove.sh has the slow trials, in a bare root."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import roadlens as rl
from tests.e2e import manual
from tests.e2e.scenes import ROOT
from tools import make_wheel

SOURCES = ROOT / "client" / "python"
MAIN = """#include <cstdio>
#include "absl/status/status.h"
absl::Status Run();
int main() { std::puts(Run().ToString().c_str()); }
"""


def run(*command, cwd, status=0, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def client_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", ROOT]
    run(*command, cwd=folder, ROADLENS_CLIENT_ONLY=1, CC="/bin/false", CXX="/bin/false")
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(wheel, folder):
    """Returns the variables of a user who has this package, and neither build/ nor its programs."""
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    run(*pip, "--target=site", wheel, cwd=folder)
    path = [folder / "site" / "bin", folder / "site" / "scripts", Path(sys.executable).parent]
    return {"PYTHONPATH": folder / "site", "PATH": os.pathsep.join(map(str, path))}


def test_a_client_only_wheel_holds_the_whole_package_and_no_program(client_wheel):
    assert client_wheel.name.endswith("-py3-none-any.whl")
    held = {name for name in zipfile.ZipFile(client_wheel).namelist() if ".dist-info" not in name}
    files = [path for path in SOURCES.glob("roadlens/**/*") if path.is_file()]
    expected = {str(path.relative_to(SOURCES)) for path in files if path.suffix != ".pyc"}
    stubs = (ROOT / "build/python/roadlens/v1").glob("*.py*")
    expected |= {"roadlens/version.py", *(f"roadlens/v1/{path.name}" for path in stubs)}
    assert held == expected


def test_the_client_alone_needs_a_server_and_the_programs_complete_it(client_wheel, tmp_path):
    user = install(client_wheel, tmp_path)
    message = run("roadlens", "check", "demo", cwd=tmp_path, status=1, **user)
    assert "client-only install has no roadlens-server" in message
    with rl.launch(threads=1) as client:
        report = run("roadlens", "check", "demo", "--server", client.address, cwd=tmp_path, **user)
    assert "Spawn points" in report

    run("cmake", "--install", ROOT / "build", "--component=python", "--prefix=site", cwd=tmp_path)
    assert "--map" in run("roadlens-drive", "--help", cwd=tmp_path, status=1, **user)
    digests = run(sys.executable, Path(__file__).with_name("installed.py"), cwd=tmp_path, **user)
    assert len(set(digests.split())) == 3


def test_an_outside_project_runs_the_manuals_cpp_with_the_installed_files(tmp_path):
    prefix, project = tmp_path / "prefix", tmp_path / "project"
    run("cmake", "--install", ROOT / "build", "--prefix", prefix, cwd=tmp_path)
    assert sorted(os.listdir(prefix / "bin")) == ["roadlens-drive", "roadlens-server"]
    assert (prefix / "share/roadlens/proto/roadlens/v1/sensor_service.proto").exists()
    assert not any(str(ROOT) in path.read_text() for path in prefix.rglob("*.cmake"))

    project.mkdir()
    (project / "CMakeLists.txt").symlink_to(Path(__file__).parent / "outside" / "CMakeLists.txt")
    (project / "town.xodr").symlink_to(rl.DEMO_TOWN)
    (project / "main.cc").write_text(MAIN)
    source = "".join(block.text for block in manual.BLOCKS if block.language == "cpp")
    assert "127.0.0.1:50051" in source
    with rl.launch() as client:
        (project / "plugin.cc").write_text(source.replace("127.0.0.1:50051", client.address))
        run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
        run("cmake", "--build", "build", cwd=project)
        assert run("build/outside", cwd=project).endswith("OK\n")


def test_the_licence_of_every_library_that_a_wheel_would_carry_is_reviewed(tmp_path):
    programs = [ROOT / "build/bin" / name for name in ("roadlens-server", "roadlens-drive")]
    lines = run("ldd", *programs, cwd=tmp_path).splitlines()
    libraries = {Path(line.split()[2]).resolve().name for line in lines if "=>" in line}
    # Every Linux has these, so auditwheel leaves them out.
    everywhere = ("libc.", "libm.", "libgcc_s.", "libstdc++.", "libz.")
    carried = [name for name in libraries if not name.startswith(everywhere)]
    make_wheel.write_licences(carried, tmp_path / "terms")
    assert "Apache License" in (tmp_path / "terms" / "Apache-2.0.txt").read_text()
    assert "\ngrpc 1.51" in (tmp_path / "terms" / "NOTICE.txt").read_text()
    with pytest.raises(SystemExit, match="glibc"):
        make_wheel.write_licences(["libc-0123abcd.so.6"], tmp_path / "copyleft")
