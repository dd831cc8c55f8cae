"""The options that choose a running server or a private one."""

import argparse
from pathlib import Path
from typing import Any

from roadlens import asset_cache
from roadlens.cli import shared, values
from roadlens.client import Client, connect, launch

_CREDENTIAL_FILES = {
    "tls_ca": "the authority of its certificate; any of these turns TLS on",
    "tls_cert": "this client's certificate",
    "tls_key": "that certificate's key",
    "token_file": "holds the token to present",
}
_CREDENTIALS = [*_CREDENTIAL_FILES, "tls_server_name"]


def add_asset_cache(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--asset-cache",
        type=Path,
        default=asset_cache.DEFAULT_FOLDER,
        metavar="DIR",
        help="the folder of the manifest's files (%(default)s)",
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `open_client` reads."""
    running = parser.add_argument_group("a running server").add_argument
    running("--server", metavar="HOST:PORT", help="use it, and launch no private server")
    for name, meaning in _CREDENTIAL_FILES.items():
        running(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=meaning)
    running("--tls-server-name", metavar="NAME", help="the name on its certificate (the host)")
    private = parser.add_argument_group("the private server")
    private.add_argument(
        "--threads", type=values.positive, metavar="N", help="to render on (every core)"
    )
    private.add_argument("--assets", type=Path, metavar="MANIFEST", help="real assets to draw")
    add_asset_cache(private)


def credentials(given: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, by their names in `connect` and among roadlens-drive's flags."""
    return {name: value for name in _CREDENTIALS if (value := getattr(given, name))}


def open_client(given: argparse.Namespace) -> Client:
    """Connects to `--server`, or else launches a private server."""
    if given.server is not None:
        shared.refuse(
            given, ["threads", "assets"], "is for a private server; leave it or --server out"
        )
        return connect(given.server, **credentials(given))
    shared.refuse(given, _CREDENTIALS, "is for a running server; give --server too")
    assets = [f"--assets={given.assets}", f"--asset-cache={given.asset_cache}"]
    return launch(given.threads, assets if given.assets else [])
