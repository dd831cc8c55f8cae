"""The connection, and conversions that several messages share."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from roadlens import errors
from roadlens.v1 import sensor_service_pb2

MAX_MESSAGE_BYTES = 2**31 - 1
_SERVICE = sensor_service_pb2.DESCRIPTOR.services_by_name["SensorService"]

_Reply = TypeVar("_Reply", bound=Message)
_Value = TypeVar("_Value")


def _keep_reply_memory() -> None:
    """Stops glibc from giving each reply's pages back, only to fault them in for the next.

    It keeps free memory up to twice the size of the largest block yet freed, if that is under
    32 MiB (mallopt(3), M_MMAP_THRESHOLD). This block is never touched, so it costs nothing.
    """
    bytes(31 << 20)


def _serialize(message: Message) -> bytes:
    return message.SerializeToString()


class Connection:
    """A channel to one server, whose calls raise `Error`."""

    def __init__(self, address: str, *, use_proxy: bool) -> None:
        _keep_reply_memory()
        self.channel = grpc.insecure_channel(
            address,
            options=[
                ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
                ("grpc.enable_http_proxy", int(use_proxy)),
            ],
        )
        self.closed = False
        # Unlike the generated stub's, these return replies unparsed, for `packed.parse`.
        self._methods: dict[str, Any] = {}
        for method in _SERVICE.methods:
            channel = self.channel
            bind = channel.stream_stream if method.server_streaming else channel.unary_unary
            self._methods[method.name] = bind(f"/{_SERVICE.full_name}/{method.name}", _serialize)

    def call_unparsed(self, method: str, request: Message) -> bytes:
        try:
            reply: bytes = self._method(method)(request)
        except grpc.RpcError as error:
            raise errors.from_rpc(error) from None
        return reply

    def call(self, method: str, request: Message, reply_type: type[_Reply]) -> _Reply:
        return reply_type.FromString(self.call_unparsed(method, request))

    def stream_ticks(self, requests: Iterator[sensor_service_pb2.StreamRequest]) -> Any:
        """Returns gRPC's call, which iterates over the unparsed responses."""
        return self._method("StreamTicks")(requests)

    def close(self) -> None:
        self.closed = True
        self.channel.close()

    def _method(self, name: str) -> Any:
        if self.closed:
            raise errors.Error(grpc.StatusCode.FAILED_PRECONDITION, "the client is closed")
        return self._methods[name]


def short_names(enum: Any, prefix: str) -> dict[str, Any]:
    """An enumeration's values by the names that Python uses: QUALITY_FAST is "fast"."""
    return {name.removeprefix(prefix).lower(): value for name, value in enum.items() if value}


def choose(choices: Mapping[str, _Value], name: object, argument: str) -> _Value:
    """The choice with that name, in any case."""
    try:
        return choices[str(name).lower()]
    except KeyError:
        raise errors.invalid(
            f"{argument} is {name!r}; expected one of: {', '.join(choices)}"
        ) from None


def to_dict(message: Message) -> dict[str, Any]:
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}
