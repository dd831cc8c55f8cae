"""The programs and the town that come with the package."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import grpc

from roadlens import errors

_PACKAGE = Path(__file__).parent
_LISTENING = "listening on "

DEMO_TOWN = _PACKAGE / "data" / "demo_town.xodr"


def _find(name: str) -> str:
    """The package's own program or, in a client-only install, the one on the PATH."""
    if (own := _PACKAGE / "bin").is_dir():
        return str(own / name)
    if found := shutil.which(name):
        return found
    raise errors.Error(
        grpc.StatusCode.NOT_FOUND,
        f"this client-only install has no {name}, and none is on the PATH; "
        "install the whole package, or use a running server (rl.connect, --server)",
    )


def start(name: str, arguments: Sequence[str], *, own_session: bool) -> subprocess.Popen[str]:
    """Starts one of the programs, with its standard output on a pipe."""
    path = _find(name)
    try:
        with errors.checking(f"the arguments of {name}"):
            return subprocess.Popen(
                [path, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=own_session,
            )
    except OSError as error:
        raise errors.from_os(error, f"start {path}") from error


class LocalServer:
    """A server on a free loopback port, which ends with this process however that ends."""

    def __init__(self, arguments: Sequence[str]) -> None:
        own = ["--listen=127.0.0.1:0", "--log_level=warning", f"--parent_pid={os.getpid()}"]
        # In its own session, a Ctrl-C that interrupts one call does not end the server.
        self._process = start("roadlens-server", [*own, *arguments], own_session=True)
        self.pid = self._process.pid
        assert self._process.stdout is not None
        with self._process.stdout as output:
            line = output.readline()
        if not line.startswith(_LISTENING):
            self.stop()
            raise errors.Error(
                grpc.StatusCode.UNAVAILABLE,
                f"roadlens-server did not start with {list(arguments)}; see its message above",
            )
        self.address = line.removeprefix(_LISTENING).strip()

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(timeout=3)
        except subprocess.TimeoutExpired:  # It is in the middle of a long build or render.
            self._process.kill()
            self._process.wait()
