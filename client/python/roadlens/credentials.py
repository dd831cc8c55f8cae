"""TLS, client certificates and tokens."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from roadlens import errors

File = str | os.PathLike[str]


def _read(path: File, argument: str) -> bytes:
    with errors.blaming(f"read {argument}", path), errors.checking(argument):
        return Path(path).read_bytes()


def _read_pem(path: File | None, argument: str, holds: str) -> bytes | None:
    if path is None:
        return None
    text = _read(path, argument)
    if f"{holds}-----".encode() not in text:
        raise errors.invalid(f"{argument} {os.fspath(path)!r} holds no {holds.lower()} in PEM form")
    return text


def _read_token(token: str | None, token_file: File | None) -> str | None:
    if token_file is not None:
        if token is not None:
            raise errors.invalid("give either token or token_file")
        # A server's file may list several, one a line.
        lines = _read(token_file, "token_file").decode("utf-8-sig", "replace").strip().splitlines()
        token = lines[0] if lines else ""
    if token is None:
        return None
    with errors.checking("token"):
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise errors.invalid("the token is empty or not printable ASCII")
    return token


@dataclass(frozen=True, slots=True)
class Credentials:
    """What a connection proves, and demands. By default, nothing."""

    tls: grpc.ChannelCredentials | None = None
    server_name: str | None = None
    token: str | None = field(default=None, repr=False)


def read(
    *,
    tls: bool | None,
    tls_ca: File | None,
    tls_cert: File | None,
    tls_key: File | None,
    tls_server_name: str | None,
    token: str | None,
    token_file: File | None,
) -> Credentials:
    """Checks and loads the arguments of `connect`."""
    if (tls_cert is None) != (tls_key is None):
        raise errors.invalid("give tls_cert and tls_key together")
    token = _read_token(token, token_file)
    wants_tls = any(each is not None for each in (tls_ca, tls_cert, tls_server_name))
    if tls is None:
        tls = wants_tls or token is not None
    if not tls:
        if wants_tls:
            raise errors.invalid("tls is False, but tls_ca, tls_cert or tls_server_name is given")
        return Credentials(token=token)
    channel = grpc.ssl_channel_credentials(
        _read_pem(tls_ca, "tls_ca", "CERTIFICATE"),
        _read_pem(tls_key, "tls_key", "PRIVATE KEY"),
        _read_pem(tls_cert, "tls_cert", "CERTIFICATE"),
    )
    return Credentials(channel, tls_server_name, token)
