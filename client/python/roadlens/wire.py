"""The connection, and conversions that several messages share."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from roadlens import errors
from roadlens.v1 import sensor_service_pb2, sensor_service_pb2_grpc

MAX_MESSAGE_BYTES = 2**31 - 1

_Reply = TypeVar("_Reply", bound=Message)
_Value = TypeVar("_Value")


class Connection:
    """A channel to one server, whose calls raise `Error`."""

    def __init__(self, address: str, *, use_proxy: bool) -> None:
        self.channel = grpc.insecure_channel(
            address,
            options=[
                ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
                ("grpc.enable_http_proxy", int(use_proxy)),
            ],
        )
        make_stub: Callable[[grpc.Channel], Any] = sensor_service_pb2_grpc.SensorServiceStub
        self._stub = make_stub(self.channel)
        self.closed = False

    def call(self, method: str, request: Message, reply_type: type[_Reply]) -> _Reply:
        try:
            reply: _Reply = self._method(method)(request)
        except grpc.RpcError as error:
            raise errors.from_rpc(error) from None
        return reply

    def stream_ticks(self, requests: Iterator[sensor_service_pb2.StreamRequest]) -> Any:
        """Returns gRPC's call, which iterates over the responses."""
        return self._method("StreamTicks")(requests)

    def close(self) -> None:
        self.closed = True
        self.channel.close()

    def _method(self, name: str) -> Any:
        if self.closed:
            raise errors.Error(grpc.StatusCode.FAILED_PRECONDITION, "the client is closed")
        return getattr(self._stub, name)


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
