"""What the commands have in common: option types, reaching a server, and progress bars."""

import argparse
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from roadlens import asset_cache, errors
from roadlens.client import Client, connect, launch
from roadlens.programs import DEMO_TOWN

MAP_HELP = "an OpenDRIVE file, or demo for the demo town"
_CREDENTIAL_FILES = {
    "tls_ca": "the authority of its certificate; any of these turns TLS on",
    "tls_cert": "this client's certificate",
    "tls_key": "that certificate's key",
    "token_file": "holds the token to present",
}
_CREDENTIALS = [*_CREDENTIAL_FILES, "tls_server_name"]


def whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")


def listed(text: str) -> list[str]:
    entries = [entry.strip() for entry in text.split(",")]
    if not all(entries):
        raise argparse.ArgumentTypeError(f"{text!r} has an empty entry")
    return entries


def map_path(text: str) -> Path:
    """An OpenDRIVE file. The word "demo" is the town that comes with the package."""
    return DEMO_TOWN if text == "demo" else Path(text)


def add_package(parser: argparse.ArgumentParser) -> None:
    meaning = "a town package of the server's manifest"
    parser.add_argument("--package", default="", metavar="TOWN", help=meaning)


def add_town_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `town_settings` reads."""
    option = parser.add_argument
    option("--seed", type=whole, default=1, help="decides what is random (%(default)s)")
    add_package(parser)


def town_settings(given: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `create_world`, for a town that looks lived in."""
    return {
        "seed": given.seed,
        "package": given.package,
        "require_package": True,
        "parked_vehicle_density": 0.35,
    }


def add_asset_cache(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--asset-cache",
        type=Path,
        default=asset_cache.DEFAULT_FOLDER,
        metavar="DIR",
        help="the folder of the manifest's files (%(default)s)",
    )


def add_server_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `open_client` reads."""
    running = parser.add_argument_group("a running server").add_argument
    running("--server", metavar="HOST:PORT", help="use it, and launch no private server")
    for name, meaning in _CREDENTIAL_FILES.items():
        running(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=meaning)
    running("--tls-server-name", metavar="NAME", help="the name on its certificate (the host)")
    private = parser.add_argument_group("the private server")
    private.add_argument("--threads", type=positive, metavar="N", help="to render on (every core)")
    private.add_argument("--assets", type=Path, metavar="MANIFEST", help="real assets to draw")
    add_asset_cache(private)


def refuse(given: argparse.Namespace, names: Sequence[str], why: str) -> None:
    """Raises if any of these options was given."""
    for name in names:
        if getattr(given, name) not in (None, []):
            raise errors.invalid(f"--{name.replace('_', '-')} {why}")


def credential_files(given: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, by their names in `connect` and among roadlens-drive's flags."""
    return {name: value for name in _CREDENTIALS if (value := getattr(given, name))}


def open_client(given: argparse.Namespace, server_args: Sequence[str] = ()) -> Client:
    """Connects to `--server`, or else launches a private server, with `server_args` too."""
    if given.server is not None:
        refuse(given, ["threads", "assets"], "is for a private server; leave it or --server out")
        return connect(given.server, **credential_files(given))
    refuse(given, _CREDENTIALS, "is for a running server; give --server too")
    assets = [f"--assets={given.assets}", f"--asset-cache={given.asset_cache}"]
    return launch(given.threads, [*(assets if given.assets else []), *server_args])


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
