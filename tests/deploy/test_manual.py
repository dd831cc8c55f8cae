"""The commands and the tables of docs/deployment.md."""

import os
import re
import shutil
import signal
import socket
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.e2e.scenes import ROOT
from tests.e2e.served import SERVICE, run

PAGE = (ROOT / "docs/deployment.md").read_text()
START, GRPCURL, *_ = re.findall(r"^```sh\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def run_on_free_ports(script, folder):
    for name in ("deploy", "client"):
        (folder / name).symlink_to(ROOT / name)
    with socket.socket() as first, socket.socket() as second:
        for port, holder in (("50051", first), ("50052", second)):
            # Bound but not listening, it keeps the port for the server alone.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            script = script.replace(f":{port}", f":{holder.getsockname()[1]}")
        command = ["bash", "-eo", "pipefail", "-c", f"trap 'kill $!' EXIT\n{script}"]
        options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(command, cwd=folder, **options) as shell:
            try:
                output, _ = shell.communicate(timeout=120)
            except subprocess.TimeoutExpired:
                os.killpg(shell.pid, signal.SIGKILL)
                raise
    assert shell.returncode == 0
    return output


@pytest.mark.skipif(
    not (shutil.which("grpcurl") and shutil.which("jq")), reason="grpcurl or jq is not on PATH"
)
def test_grpcurl_lists_the_service_and_renders(tmp_path):
    output = run_on_free_ports(START.partition("roadlens render")[0] + GRPCURL, tmp_path)
    assert f"{SERVICE}.RenderRGB" in output.split()
    picture = np.asarray(Image.open(tmp_path / "street.png"))
    assert picture.shape == (600, 800, 3) and picture.std() > 10


def test_every_flag_is_in_the_manual():
    manual = PAGE + (ROOT / "docs/limits.md").read_text()
    flags = re.findall(r"^  (--\w+)", run("--help").stdout, re.MULTILINE)
    assert [flag for flag in flags if f"`{flag}`" not in manual] == []


def test_the_page_lists_the_metrics_that_the_server_has():
    sources = "".join(path.read_text() for path in ROOT.glob("server/metrics*.cc"))
    name = r"(?:roadlens|process)_\w+"
    assert {*re.findall(f"`({name})`", PAGE)} == {*re.findall(f'"({name})"', sources)}
