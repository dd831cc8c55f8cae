"""Moves large fields past Protobuf, in their wire form.

Protobuf copies a bytes field once to parse it and again to read it, and converts an array one
value at a time. For a depth image that costs more than the rendering does.
"""

from collections.abc import Iterator, Sequence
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
    while at < len(data):
        start = at
        key, at = _read_varint(data, at)
        if key & 7 in _FIXED_BYTES:
            at += _FIXED_BYTES[key & 7]
            continue
        value, at = _read_varint(data, at)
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


def parse(data: bytes, kind: type[_Parsed], path: str) -> tuple[_Parsed, Iterator[memoryview]]:
    """The message without the bytes fields at a dotted path, and views of those, in order."""
    numbers = []
    descriptor: Any = kind.DESCRIPTOR
    for name in path.split("."):
        step = descriptor.fields_by_name[name]
        numbers.append(step.number)
        descriptor = step.message_type
    taken: list[memoryview] = []
    return kind.FromString(_strip(memoryview(data), numbers, taken)), iter(taken)


def write_column(out: Message, name: str, values: NDArray[Any], dtype: str) -> None:
    """Fills a repeated field of the fixed-width `dtype`."""
    array = np.ascontiguousarray(values, dtype)
    out.MergeFromString(field(out.DESCRIPTOR.fields_by_name[name].number, array.view("u1").data))
