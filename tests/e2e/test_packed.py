"""The package's short cuts past Protobuf agree with Protobuf."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadlens import packed
from roadlens.v1 import lanes_pb2, sensor_service_pb2
from tests.e2e.scenes import quick

# Lengths on both sides of where a varint grows.
lengths = st.sampled_from([1, 127, 128, 16_383, 16_384, 70_000])
images = st.fixed_dictionaries(
    {"output": st.integers(0, 9), "data": lengths.map(lambda n: np.random.default_rng(n).bytes(n))}
)
shots = st.fixed_dictionaries(
    {
        "name": st.text(),
        "frame": st.integers(0, 2**64 - 1),
        "time_s": st.floats(allow_nan=False),
        "images": st.lists(images, max_size=3),
        "boxes": st.lists(st.just({"occlusion": 0.5}), max_size=2),
    }
)


@quick
@given(st.lists(shots, max_size=3))
def test_parsing_takes_out_the_images_and_nothing_else(given_shots):
    whole = sensor_service_pb2.StreamResponse(result={"shots": given_shots, "chunk_count": 300})
    parsed, data = packed.parse(whole.SerializeToString(), type(whole), "result.shots.images.data")
    for shot in parsed.result.shots:
        for image in shot.images:
            assert image.data == b""
            image.data = bytes(next(data))
    assert parsed == whole
    assert next(data, None) is None


@pytest.mark.parametrize("name", ["", "a", "ab", "abc"])  # Each shifts the data by one more byte.
def test_the_largest_image_is_not_copied_and_a_small_one_holds_no_reply(name):
    large, small = np.arange(6000, dtype="<f4"), np.arange(100, dtype="<u4")
    images = [{"output": 3, "format": 6, "data": each.tobytes()} for each in (small, large, small)]
    whole = sensor_service_pb2.CaptureResponse(shots=[{"name": "x" + name, "images": images}])
    reply = whole.SerializeToString()
    _, views = packed.parse(reply, type(whole), "shots.images.data")
    before, middle, after = (
        packed.take_array(next(views), each.dtype.str, each.shape) for each in (small, large, small)
    )
    shared = [
        np.shares_memory(each, np.frombuffer(reply, "u1")) for each in (before, middle, after)
    ]
    assert shared == [False, True, False]
    del reply, views
    assert middle.flags.aligned and middle.flags.writeable
    for taken, expected in ((before, small), (middle, large), (after, small)):
        np.testing.assert_array_equal(taken, expected)


@quick
@given(st.lists(st.integers(-(2**31), 2**31 - 1), max_size=40))
def test_a_column_is_written_as_protobuf_would_write_it(values):
    message = lanes_pb2.LanePositions()
    packed.write_column(message, "lane_id", np.array(values), "<i4")
    packed.write_column(message, "s", np.array(values)[::-1], "<f8")
    assert message == lanes_pb2.LanePositions(lane_id=values, s=values[::-1])
