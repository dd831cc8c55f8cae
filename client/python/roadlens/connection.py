"""The channel to a server or a proxy, and the calls that can simply be made again."""

import logging
import random
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from roadlens import errors
from roadlens.credentials import Credentials
from roadlens.v1 import sensor_service_pb2

MAX_MESSAGE_BYTES = 2**31 - 1
_SERVICE = sensor_service_pb2.DESCRIPTOR.services_by_name["SensorService"]
_OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    # A host that dies closes no socket, so only a ping can tell.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,
    # gRPC's own waits grow to two minutes.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
}
_FIRST_WAIT_S = 0.01
_LONGEST_WAIT_S = 1.0

log = logging.getLogger("roadlens")
_jitter = random.SystemRandom()  # Simulators seed the shared generator, and count on it.

_Reply = TypeVar("_Reply", bound=Message)
_Value = TypeVar("_Value")


def new_route() -> str:
    """A routing key. A proxy sends all the calls that carry it to one replica."""
    return secrets.token_hex(8)


def _keep_reply_memory() -> None:
    """Stops glibc from giving each reply's pages back, only to fault them in for the next.

    It keeps free memory up to twice the size of the largest block yet freed, if that is under
    32 MiB (mallopt(3), M_MMAP_THRESHOLD). This block is never touched, so it costs nothing.
    """
    bytes(31 << 20)


def _serialize(request: Message | bytes) -> bytes:
    return request if isinstance(request, bytes) else request.SerializeToString()


class Patience:
    """The waits between the tries of one call."""

    def __init__(self, retry_s: float) -> None:
        self._retry_s = retry_s
        self._deadline: float | None = None
        self._wait_s = _FIRST_WAIT_S

    def wait(self, error: errors.Error) -> None:
        """Sleeps, or raises `error` once `retry_s` have passed since the first failure."""
        now = time.monotonic()
        if self._deadline is None:
            self._deadline = now + self._retry_s
        if now >= self._deadline:
            raise error
        log.info("trying again after %s", error)
        # Clients that failed together must not return together.
        time.sleep(min(self._wait_s * _jitter.uniform(0.5, 1), self._deadline - now))
        self._wait_s = min(2 * self._wait_s, _LONGEST_WAIT_S)


class Connection:
    """A channel whose calls raise `Error`. Threads may share it.

    A `private` server is this process's own: no other takes its place.
    """

    def __init__(
        self,
        address: str,
        credentials: Credentials,
        *,
        private: bool,
        retry_s: float,
        ignore_fingerprint: bool,
    ) -> None:
        _keep_reply_memory()
        options = [*_OPTIONS.items(), ("grpc.enable_http_proxy", int(not private))]
        if credentials.tls is None:
            self.channel = grpc.insecure_channel(address, options)
        else:
            name = credentials.server_name
            named = [] if name is None else [("grpc.ssl_target_name_override", name)]
            self.channel = grpc.secure_channel(address, credentials.tls, [*options, *named])
        self.retry_s = retry_s
        self.ignore_fingerprint = ignore_fingerprint
        self.route = new_route()  # For new worlds, and for calls that need none.
        self.recoveries = 0
        self.closed = False
        self._private = private
        token = credentials.token
        self._metadata = () if token is None else (("authorization", f"Bearer {token}"),)
        # Unlike the generated stub's, these return replies unparsed, for `packed.parse`.
        self._methods: dict[str, Any] = {}
        for method in _SERVICE.methods:
            channel = self.channel
            bind = channel.stream_stream if method.server_streaming else channel.unary_unary
            self._methods[method.name] = bind(f"/{_SERVICE.full_name}/{method.name}", _serialize)

    def send(
        self, method: str, request: Message | bytes, route: str, timeout_s: float | None = None
    ) -> bytes:
        """Tries a unary call once, and returns its reply unparsed."""
        try:
            reply: bytes = self._start(method, request, route, timeout_s)
        except grpc.RpcError as error:
            raise errors.from_rpc(error) from None
        return reply

    def send_on_map(self, method: str, request: Message, route: str, upload: bytes | None) -> bytes:
        """As `send`, with the `LoadMapRequest` for a replica that lacks the request's map."""
        # Twice, as a proxy may move the route in between.
        for _ in range(2 if upload is not None and self.retry_s > 0 else 0):
            try:
                return self.send(method, request, route)
            except errors.Error as error:
                if error.reason != "MAP_NOT_LOADED":
                    raise
            assert upload is not None
            self.send("LoadMap", upload, route)
        return self.send(method, request, route)

    def stream_ticks(self, requests: Iterator[Message | bytes], route: str) -> Any:
        """Returns gRPC's call, which iterates over the unparsed responses."""
        return self._start("StreamTicks", requests, route, None)

    def can_retry(self, error: errors.Error) -> bool:
        """Whether waiting may cure `error`."""
        if self.closed or self.retry_s <= 0:
            return False
        return error.reason == "OVERLOADED" or (error.retryable and not self._private)

    def persist(self, attempt: Callable[[str], _Value], *, anywhere: bool = False) -> _Value:
        """Calls `attempt` with a route until it works. It must need no world.

        With `anywhere` each try may reach any replica.
        """
        patience = Patience(self.retry_s)
        while True:
            try:
                return attempt(new_route() if anywhere else self.route)
            except errors.Error as error:
                if not self.can_retry(error):
                    raise
                if not anywhere:
                    self.avoid_if_full(error)
                patience.wait(error)

    def call(
        self, method: str, request: Message, reply_type: type[_Reply], upload: bytes
    ) -> _Reply:
        """Makes a call that needs only the map in `upload`."""
        reply = self.persist(lambda route: self.send_on_map(method, request, route, upload))
        return reply_type.FromString(reply)

    def avoid_if_full(self, error: errors.Error) -> None:
        """Moves on from a full replica. The worlds that are there keep their routes."""
        if error.reason == "OVERLOADED":
            self.route = new_route()

    def wait_until_ready(self, address: str, timeout_s: float) -> None:
        ready = grpc.channel_ready_future(self.channel)
        with suppress(grpc.FutureTimeoutError):
            return ready.result(timeout_s)
        ready.cancel()
        try:  # Only a call tells why.
            self.send("Waypoint", b"", self.route, timeout_s=0.5)
        except errors.Error as error:
            if not error.reason:
                message = f"no server answered at {address} within {timeout_s:g} s: {error.message}"
                raise errors.Error(grpc.StatusCode.UNAVAILABLE, message, retryable=True) from None

    def close(self) -> None:
        self.closed = True
        self.channel.close()

    def _start(self, method: str, request: object, route: str, timeout_s: float | None) -> Any:
        if self.closed:
            raise errors.refusal("the client is closed")
        metadata = (("roadlens-route", route), *self._metadata)
        return self._methods[method](request, timeout_s, metadata)
