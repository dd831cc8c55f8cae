"""The programs and the town that come with the package."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import grpc

from roadlens import errors

_PACKAGE = Path(__file__).parent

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


def start(
    name: str, arguments: Sequence[str], *, own_session: bool, stderr: int | IO[str] | None = None
) -> subprocess.Popen[str]:
    """Starts one of the programs, with its standard output on a pipe."""
    path = _find(name)
    try:
        with errors.checking(f"the arguments of {name}"):
            return subprocess.Popen(
                [path, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
                errors="replace",
                start_new_session=own_session,
            )
    except OSError as error:
        raise errors.from_os(error, f"start {path}") from error


def flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def last_words(lines: Sequence[str]) -> str:
    """Why a program failed, from its standard error, without a log line's time and level."""
    said = [line.strip() for line in lines if line.strip()] or ["it gave no reason"]
    return re.sub(r"^\S+Z error |^roadlens-\w+: |^ERROR: ", "", said[-1])


def drive_failure(log: IO[str]) -> errors.Error:
    """The error of a roadlens-drive that wrote its standard error to the file `log`."""
    log.seek(0)
    message = f"roadlens-drive failed: {last_words(log.readlines())}"
    return errors.Error(grpc.StatusCode.ABORTED, message)
