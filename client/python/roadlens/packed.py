"""Moves large fields past Protobuf, in their wire form.

Protobuf copies a bytes field once to parse it and again to read it, and converts an array one
value at a time. For a depth image that costs more than the rendering does.
"""

import ctypes
import functools
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
_FIXED_BYTES = {_FIXED64: 8, _FIXED32: 4}

_Parsed = TypeVar("_Parsed", bound=Message)


def header(number: int, length: int) -> bytes:
    """What precedes `length` bytes of a message, a string or a packed array."""
    encoded = bytearray()
    for value in (number << 3 | _DELIMITED, length):
        while value > 0x7F:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def field(number: int, *parts: bytes | memoryview) -> bytes:
    """A field whose value is `parts`, joined. Joining messages merges them."""
    return b"".join((header(number, sum(map(len, parts))), *parts))


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] > 0x7F:
        value |= (data[at] & 0x7F) << shift
        shift += 7
        at += 1
    return value | data[at] << shift, at + 1


def _strip(data: memoryview, path: Sequence[int], taken: list[memoryview]) -> bytes:
    """`data` less the fields at the end of `path`, which are appended to `taken`."""
    kept: list[bytes | memoryview] = []
    at = kept_from = 0
    end = len(data)
    while at < end:
        start = at
        # Most varints are one byte, which a call would take longer to read.
        key, at = (data[at], at + 1) if data[at] < 0x80 else _read_varint(data, at)
        if key & 7 in _FIXED_BYTES:
            at += _FIXED_BYTES[key & 7]
            continue
        value, at = (data[at], at + 1) if data[at] < 0x80 else _read_varint(data, at)
        if key & 7 == _VARINT:
            continue
        at += value
        if key >> 3 == path[0]:
            kept.append(data[kept_from:start])
            kept_from = at
            if len(path) == 1:
                taken.append(data[at - value : at])
            else:
                inner = _strip(data[at - value : at], path[1:], taken)
                kept += (header(path[0], len(inner)), inner)
    return b"".join((*kept, data[kept_from:]))


@functools.cache
def _field_numbers(descriptor: Any, path: str) -> list[int]:
    numbers = []
    for name in path.split("."):
        step = descriptor.fields_by_name[name]
        numbers.append(step.number)
        descriptor = step.message_type
    return numbers


def parse(data: bytes, kind: type[_Parsed], path: str) -> tuple[_Parsed, Iterator[memoryview]]:
    """The message without the bytes fields at a dotted path, and views of those, in order."""
    taken: list[memoryview] = []
    rest = _strip(memoryview(data), _field_numbers(kind.DESCRIPTOR, path), taken)
    return kind.FromString(rest), iter(taken)


def take_array(view: memoryview, dtype: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """An image from `parse`, aligned and writable. Nobody may read the reply's bytes again.

    One that is most of the reply stays where it is. Any other is copied, so that keeping it does
    not keep the rest.
    """
    array = np.frombuffer(view, dtype).reshape(shape)
    if 2 * view.nbytes < memoryview(view.obj).nbytes:
        return array.copy()
    interface = array.__array_interface__
    address = interface["data"][0]
    if misfit := address % array.itemsize:  # Its other fields precede it, and have been read.
        ctypes.memmove(address - misfit, address, array.nbytes)
    interface["data"] = (address - misfit, False)  # gRPC made these bytes for us alone.
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=view))


def write_column(out: Message, name: str, values: NDArray[Any], dtype: str) -> None:
    """Fills a repeated field of the fixed-width `dtype`."""
    array = np.ascontiguousarray(values, dtype)
    out.MergeFromString(field(out.DESCRIPTOR.fields_by_name[name].number, array.view("u1").data))
