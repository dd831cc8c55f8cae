"""The one exception that the package raises."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.message import DecodeError

from roadlens.v1 import common_pb2

if TYPE_CHECKING:
    from roadlens.tick import Acknowledgement

_CODES = {code.value[0]: code for code in grpc.StatusCode}
# What gRPC makes of a connection that breaks, or of a proxy whose replica does.
_BROKEN = {grpc.StatusCode[name] for name in ("UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN")}


class Error(Exception):
    """A failure.

    `code` is a `grpc.StatusCode`. `reason` is stable, such as "WORLD_GONE", and is empty if the
    failure was in the connection or on this machine. `retryable` says whether the same call may
    succeed later. `acknowledgement` is set if a stream applied the tick and only its images failed.
    """

    def __init__(
        self, code: grpc.StatusCode, message: str, reason: str = "", retryable: bool = False
    ) -> None:
        super().__init__(code, message, reason, retryable)
        self.code = code
        self.message = message
        self.reason = reason
        self.retryable = retryable
        self.acknowledgement: Acknowledgement | None = None

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


def invalid(message: str) -> Error:
    """An argument that is refused before it is sent."""
    return Error(grpc.StatusCode.INVALID_ARGUMENT, message, "INVALID_REQUEST")


def refusal(message: str) -> Error:
    """A call that the state of this machine, or of an object, does not allow."""
    return Error(grpc.StatusCode.FAILED_PRECONDITION, message)


def from_proto(error: common_pb2.Error, context: str = "") -> Error:
    reason = common_pb2.Error.Reason.Name(error.reason)
    return Error(_CODES[error.code], context + error.message, reason, error.retryable)


def from_rpc(error: grpc.RpcError) -> Error:
    pairs: Any = error.trailing_metadata()
    metadata = dict(pairs or ())
    reason = metadata.get("roadlens-reason", "")
    retryable = metadata.get("roadlens-retryable") == "true" if reason else error.code() in _BROKEN
    message = error.details() or ""
    if error.code() is grpc.StatusCode.CANCELLED and reason not in ("", "CANCELLED"):
        # A proxy resets an upload that the server refuses, and only the metadata survives.
        message = f"the server refused the call as {reason} while it was being sent"
    return Error(error.code(), message, reason, retryable)


def from_os(error: OSError, action: str) -> Error:
    code = grpc.StatusCode.FAILED_PRECONDITION
    if isinstance(error, FileNotFoundError):
        code = grpc.StatusCode.NOT_FOUND
    elif isinstance(error, PermissionError):
        code = grpc.StatusCode.PERMISSION_DENIED
    # Only the system's errors have a `strerror`; Pillow's and gzip's do not.
    return Error(code, f"cannot {action}: {error.strerror or error}")


@contextmanager
def blaming(verb: str, path: str | os.PathLike[str]) -> Iterator[None]:
    """Turns an `OSError` into "cannot VERB PATH: why"."""
    try:
        yield
    except OSError as error:
        raise from_os(error, f"{verb} {os.fspath(path)!r}") from error


# What NumPy, Protobuf and struct raise for a value of the wrong type, shape or size.
BAD_VALUE = (
    AttributeError,
    DecodeError,
    IndexError,
    OverflowError,
    TypeError,
    ValueError,
    struct.error,
)


class checking:  # noqa: N801 (used as a function, but a generator would cost thrice as much)
    """Blames `argument` for a bad value met while it is put in a message."""

    __slots__ = ("_argument",)

    def __init__(self, argument: str) -> None:
        self._argument = argument

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, BAD_VALUE):
            raise invalid(f"{self._argument}: {error}") from error
