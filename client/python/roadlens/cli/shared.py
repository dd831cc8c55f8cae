"""What the commands have in common: the town's options, refusing an option, and progress bars."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from tqdm import tqdm

from roadlens import errors
from roadlens.cli import values


def add_package(parser: argparse.ArgumentParser) -> None:
    meaning = "a town package of the server's manifest"
    parser.add_argument("--package", default="", metavar="TOWN", help=meaning)


def add_town_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `town_settings` reads."""
    option = parser.add_argument
    option("--seed", type=values.whole, default=1, help="decides what is random (%(default)s)")
    add_package(parser)


def town_settings(given: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `create_world`, for a town that looks lived in."""
    return {
        "seed": given.seed,
        "package": given.package,
        "require_package": True,
        "parked_vehicle_density": 0.35,
    }


def refuse(given: argparse.Namespace, names: Sequence[str], why: str) -> None:
    """Raises if any of these options was given."""
    for name in names:
        if getattr(given, name) not in (None, []):
            raise errors.invalid(f"--{name.replace('_', '-')} {why}")


def progress(
    what: str, total: int | None, unit: str, initial: int = 0, *, shown: bool = True
) -> "tqdm[NoReturn]":
    """A progress bar on standard error: use it in `with`, and call `update`.

    Where standard error is a log and not a terminal, it is redrawn only every ten seconds.
    """
    pause_s = 0.1 if sys.stderr.isatty() else 10
    return tqdm(
        desc=what,
        total=total,
        unit=f" {unit}",
        initial=initial,
        mininterval=pause_s,
        disable=not shown,
    )
