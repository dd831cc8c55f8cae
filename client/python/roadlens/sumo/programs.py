"""SUMO's own programs, from its makers' packages."""

import importlib
import importlib.metadata
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from roadlens import errors

# The module `libsumo` or `traci`, or one of traci's connections. They have the same calls.
Api = Any


_NOT_INSTALLED = "SUMO is not installed; run: pip install 'roadlens[sumo]'"


def _reasons(log: str) -> str:
    """The first few errors of one of SUMO's logs, on one line."""
    parts = [part.split("\nWarning:")[0] for part in log.split("Error: ")[1:4]] or [log]
    return " ".join(" ".join(parts).replace("Quitting (on error).", "").split())


def run(program: str, arguments: Sequence[str | Path], purpose: str, folder: Path) -> None:
    """Runs a program of the `eclipse-sumo` package in `folder`, or raises with its errors."""
    try:
        # Not `import sumo`, which a user's folder of that name would shadow.
        home = Path(str(importlib.metadata.distribution("eclipse-sumo").locate_file("sumo")))
    except importlib.metadata.PackageNotFoundError:
        raise errors.refusal(_NOT_INSTALLED) from None
    done = subprocess.run(
        [home / "bin" / program, *arguments, "--xml-validation=never", "--no-warnings"],
        cwd=folder,
        env={**os.environ, "SUMO_HOME": str(home), "PROJ_DATA": str(home / "data" / "proj")},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        why = _reasons(done.stderr) or f"it ended with the status {done.returncode}"
        raise errors.invalid(f"SUMO's {program} cannot {purpose}: {why}")


def library() -> Api:
    """SUMO inside this process. Unlike TraCI, it opens no port."""
    try:
        return importlib.import_module("libsumo")
    except ModuleNotFoundError:
        raise errors.refusal(_NOT_INSTALLED) from None
    except ImportError as error:
        packages = "libatomic1 libgl1 libxext6 libxrender1"
        raise errors.refusal(f"SUMO cannot start: {error}; on Debian, install {packages}") from None


def start(config: Path, arguments: Sequence[str]) -> Api:
    """Loads a configuration into `library()`, which holds one at a time."""
    sumo = library()
    if sumo.isLoaded():
        raise errors.refusal("a SUMO simulation is running in this process; close it first")
    # SUMO prints the cause of many errors, and raises only "Process Error".
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        sys.stderr.flush()
        standard_error = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            sumo.start(["sumo", "--configuration-file", str(config), *arguments])
        except (sumo.TraCIException, sumo.FatalTraCIError) as error:
            if sumo.isLoaded():
                sumo.close()
            log.seek(0)
            why = _reasons(f"{log.read()}Error: {str(error).replace('Process Error', '')}")
            raise errors.invalid(f"SUMO cannot load {str(config)!r}: {why}") from None
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        log.seek(0)
        sys.stderr.write(log.read())
    return sumo
