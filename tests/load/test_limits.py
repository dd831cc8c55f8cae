"""Each limit, just under and just over, on a server with a memory cap."""

import re

import grpc
import pytest

from tests.e2e.scenes import BARE, ROOT, opendrive, road
from tests.e2e.served import run
from tests.load.harness import (
    FLAT,
    MIB,
    Server,
    camera,
    cars,
    grid_city,
    refusal,
    texture,
    wait_for,
)

CAP_MIB = 400
# Of a 64x64 RGB upload: its pixels, and four bytes a texel with a third more for mipmaps.
TEXTURE_BYTES = 64 * 64 * 3 + 64 * 64 * 16 // 3


@pytest.fixture(scope="module")
def small():
    """A server whose limits on a request are all low."""
    with Server(
        cap_mib=CAP_MIB,
        max_map_bytes=20_000,
        max_xml_depth=9,
        max_road_km=1,
        max_town_km=2,
        max_actors=5,
        max_cameras=3,
        max_image_pixels=100,
        max_request_pixels=250,
        max_reply_bytes=1188,
        max_points=7,
        max_waypoint_rows=8,
        max_world_texture_bytes=TEXTURE_BYTES,
        max_texture_bytes=2 * TEXTURE_BYTES,
    ) as server:
        yield server


@pytest.fixture(scope="module")
def usual():
    with Server(cap_mib=CAP_MIB) as server:
        yield server


def long_road(length_m, road_id="main", y=0, extra=""):
    return road(road_id, y=y, extra=extra).replace('length="200"', f'length="{length_m}"')


def repeated(count):
    """A road with `count` objects on it."""
    objects = f"""<objects><object id="1" type="pole" s="0" t="9" radius="0.01" height="0.1">
      <repeat s="0" length="199" distance="{199 / (count - 0.5)}"/></object></objects>"""
    return opendrive(road(extra=objects))


def shoot(server, *cameras):
    named = [each | {"name": str(i)} for i, each in enumerate(cameras)]
    return server.call("Capture", world_id=server.world(), cameras=named)


def nested(server, depth):
    server.load(opendrive(road(), "<a>" * (depth - 1), "</a>" * (depth - 1)))


def town(server, *lengths_m):
    server.world(opendrive(*(long_road(m, str(i), 50 * i) for i, m in enumerate(lengths_m))))


def batch(method):
    return lambda server, n: server.call(method, map_id=server.load(), points=[9, 2, 0] * n)


def steps(server, n):
    rows = {"road_ids": ["main"], "road_index": [0] * n, "lane_id": [1] * n, "s": [9] * n}
    server.call("StepWaypoints", map_id=server.load(), positions=rows, step="STEP_HERE")


def lanes_at_a_point(server, n):
    map_id = server.load(opendrive(*(road(str(i)) for i in range(n))))
    server.call("CertifiedWaypoint", map_id=map_id, points=[9, 2, 0], mode="MODE_CONTAINING")


def update(server, n):
    server.call("Update", world_id=server.world(), tick={"actors": cars(n)})


def depth(width, height):
    return camera(width, height, ["DEPTH"])


# Each flag, the most that `ask` may ask of the small server, and `ask`.
EDGES = [
    ("max_map_bytes", 20_000, lambda server, n: server.load(FLAT.ljust(n))),
    ("max_xml_depth", 9, nested),
    ("max_road_km", 1000, town),
    ("max_town_km", 500, lambda server, m: town(server, 750, 750, m)),
    ("max_actors", 5, update),
    ("max_cameras", 3, lambda server, n: shoot(server, *[depth(1, 1)] * n)),
    ("max_image_pixels", 100, lambda server, n: shoot(server, depth(n, 1))),
    ("max_request_pixels", 50, lambda s, n: shoot(s, depth(10, 10), depth(10, 10), depth(n, 1))),
    ("max_reply_bytes", 99, lambda server, n: shoot(server, camera(n, 1, ["NORMALS"]))),
    ("max_points", 7, batch("Waypoint")),
    ("max_points", 7, batch("CertifiedWaypoint")),
    ("max_points", 7, steps),
    ("max_waypoint_rows", 8, lanes_at_a_point),
]


@pytest.mark.parametrize(("flag", "most", "ask"), EDGES, ids=[edge[0] for edge in EDGES])
def test_a_request_at_its_limit_passes_and_one_more_names_the_flag(small, flag, most, ask):
    ask(small, most)
    with refusal("LIMIT_EXCEEDED", f"--{flag}"):
        ask(small, most + 1)


def test_a_build_at_its_ceilings_passes_and_one_more_names_the_flag(usual):
    work = usual.call("LoadMap", opendrive=FLAT).work
    ceilings = {f"max_{field.name}": needed for field, needed in work.ListFields()}
    assert len(ceilings) == 4
    with Server(cap_mib=CAP_MIB, **ceilings) as server:
        server.load()
    for flag, needed in ceilings.items():
        lower = Server(cap_mib=CAP_MIB, **{flag: needed - 1})
        with lower, refusal("BUDGET_EXHAUSTED", f"--{flag}"):
            lower.load()


def test_a_town_has_objects_up_to_its_limit_which_a_flag_raises(usual):
    usual.world(repeated(100_000))
    with refusal("LIMIT_EXCEEDED", "town_objects is 100000", "--max_town_detail"):
        usual.world(repeated(100_001))
    with Server(max_town_detail=2) as server, refusal("LIMIT_EXCEEDED", "town_objects is 200000"):
        server.world(repeated(200_001))


def test_textures_are_limited_for_each_world_and_for_all(small):
    def upload(world_id, *textures):
        small.call("UpdateAssets", world_id=world_id, edits={"textures": textures})

    first, second, third = (small.world() for _ in range(3))
    dot = texture(1, name="sidewalk/albedo")
    upload(first, texture(64))
    with refusal("LIMIT_EXCEEDED", "--max_world_texture_bytes"):
        upload(first, dot)
    upload(second, texture(64))
    with refusal("OVERLOADED", "--max_texture_bytes"):
        upload(third, dot)
    upload(second, texture(64, shade=1))  # A replacement takes no more.
    small.call("DestroyWorld", world_id=first)
    upload(third, texture(64))


def test_a_stream_outlives_a_tick_with_too_many_actors(small):
    stream = small.stream(create={"map_id": small.load(), "town": BARE})
    assert "--max_actors" in stream.tick(frame=1, actors=cars(6)).error.message
    assert stream.tick(frame=1, actors=cars(5)).acknowledgement.frame == 1
    stream.close()


def test_worlds_and_streams_are_refused_only_while_the_server_is_full():
    with Server(cap_mib=CAP_MIB, max_worlds=2, max_streams=2) as server:
        worlds = [server.world(), server.world()]
        with refusal("OVERLOADED", "--max_worlds"):
            server.world(town=BARE | {"seed": 1})
        assert server.metric('cache_builds_total{cache="towns"}') == 1
        streams = [server.stream(world_id=worlds[0]) for _ in range(2)]
        with refusal("OVERLOADED", "--max_streams"):
            server.stream(world_id=worlds[0])
        streams.pop().close()
        server.stream(world_id=worlds[0]).close()
        server.call("DestroyWorld", world_id=worlds[1])
        server.world()


def test_the_least_recently_used_idle_map_and_town_go_first():
    with Server(cap_mib=CAP_MIB, max_idle_maps=2, max_idle_towns=1) as server:
        used = server.load()
        server.world()
        ids = [server.load(opendrive(road(name))) for name in "ab"]
        server.call("Waypoint", map_id=ids[0])
        ids.append(server.load(opendrive(road("c"))))
        wait_for(lambda: server.metric('cache_entries{cache="maps"}') == 3)
        with refusal("MAP_NOT_LOADED"):
            server.call("Waypoint", map_id=ids[1])
        for kept in (used, ids[0], ids[2]):
            server.call("Waypoint", map_id=kept)
        for seed in (1, 2, 2, 1):
            world_id = server.world(town=BARE | {"seed": seed})
            server.call("DestroyWorld", world_id=world_id)
        assert server.metric('cache_builds_total{cache="towns"}') == 1 + 3


def test_an_idle_world_expires_unless_it_has_a_stream():
    with Server(cap_mib=CAP_MIB, max_world_idle_s=2) as server:
        paused = server.stream(world_id=server.world())
        idle, used = server.world(), server.world()

        def expired():
            server.call("ListAssets", world_id=used)
            return server.metric("worlds") < 3

        wait_for(expired)
        with refusal("WORLD_GONE", "expired"):
            server.call("ListAssets", world_id=idle)
        assert paused.tick(frame=1).acknowledgement.frame == 1
        assert server.metric("worlds") == 2
        paused.close()


@pytest.mark.parametrize(
    "options",
    [
        {"quality": "STANDARD"},
        {"quality": "HIGH", "focal_distance": 900, "chromatic_aberration_intensity": 2},
    ],
    ids=["usual", "most"],
)
def test_memory_is_refused_before_it_is_taken_and_what_passes_fits(options):
    with Server(cap_mib=CAP_MIB) as server:
        world_id = server.world()
        rows = 2400
        while True:  # Down to the largest image that passes.
            view = camera(2000, rows, ["RGB", "DEPTH"], **options)
            try:
                server.call("Capture", world_id=world_id, cameras=[view])
                break
            except grpc.RpcError as error:
                assert "--max_memory_mib" in error.details()
                assert server.memory_mib("VmHWM") < CAP_MIB / 2
            rows -= 10
        assert rows < 2400
        assert server.memory_mib("VmHWM") > CAP_MIB / 2


def test_a_rig_that_can_never_fit_is_refused_before_its_town_is_built(usual):
    builds = 'cache_builds_total{cache="towns"}'
    before, rig = usual.metric(builds), [camera(3840, 2160, quality="HIGH")]
    world = {"map_id": usual.load(), "town": BARE | {"seed": 77}}
    with refusal("LIMIT_EXCEEDED", "the capture needs", "--max_memory_mib"):
        usual.call("Capture", stand_alone=world, cameras=rig)
    with refusal("LIMIT_EXCEEDED", "the capture needs", "--max_memory_mib"):
        usual.stream(create=world, cameras=rig)
    assert usual.metric(builds) == before


def test_like_cameras_share_their_planes_and_unlike_ones_do_not():
    with Server(cap_mib=CAP_MIB, threads=1) as server:
        shoot(server, *[camera(1600, 900, quality="STANDARD")] * 8)
        with refusal("LIMIT_EXCEEDED", "--max_memory_mib"):
            shoot(server, *[camera(1600 - 64 * i, 900, quality="STANDARD") for i in range(8)])


def test_idle_towns_make_room_and_used_ones_do_not():
    with Server(cap_mib=200, max_idle_towns=1000) as server:
        city = grid_city(8, 8)
        worlds = []
        with refusal("OVERLOADED", "--max_memory_mib"):
            for seed in range(200):
                worlds.append(server.world(city, BARE | {"seed": seed}))
        assert server.metric('cache_evictions_total{cache="towns"}') == 0
        for world_id in worlds:
            server.call("DestroyWorld", world_id=world_id)
        for seed in range(3):
            server.world(city, BARE | {"seed": 1000 + seed})
        assert 0 < server.metric('cache_evictions_total{cache="towns"}') < len(worlds)


def field(number, payload):
    """A length-delimited field, as on the wire."""
    length, size = bytearray(), len(payload)
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + payload


@pytest.mark.parametrize(
    ("tick", "words"),
    [
        (field(3, b"") * 2_000_000, "--max_actors"),
        (field(5, b"") * 2_000_000, "--max_memory_mib"),
        (field(5, b"") * 5_000_000, "fields"),
        (field(3, b"\x78\x00" * 10_000_000), "--max_memory_mib"),
    ],
    ids=["actors", "signals", "more signals", "unknown fields"],
)
def test_a_small_request_that_would_parse_to_a_huge_one_is_refused(usual, tick, words):
    with refusal("LIMIT_EXCEEDED", words):
        usual.channel.unary_unary("/roadlens.v1.SensorService/Update")(field(2, tick))


@pytest.mark.parametrize(
    ("xodr", "reason", "words"),
    [
        (opendrive(long_road(1000_000)), "LIMIT_EXCEEDED", "--max_road_km"),
        (opendrive(long_road(90_000_000)), "BUDGET_EXHAUSTED", "max_segments"),
        (
            opendrive(*(long_road(290_000, str(i), 99 * i) for i in range(170))),
            "LIMIT_EXCEEDED",
            "--max_memory_mib",
        ),
        (repeated(10**9), "BUDGET_EXHAUSTED", "max_records"),
        (opendrive(road(), "<a>" * 100_000, "</a>" * 100_000), "LIMIT_EXCEEDED", "--max_xml_depth"),
        (opendrive(road(), "<a/>" * (5 * MIB)), "LIMIT_EXCEEDED", "--max_memory_mib"),
        (
            opendrive(*(long_road(290_000, str(i), 99 * i) for i in range(17))),
            "LIMIT_EXCEEDED",
            "--max_memory_mib",
        ),
    ],
    ids=["long", "longer", "index", "objects", "deep", "tags", "many long"],
)
def test_a_small_map_cannot_ask_for_all_the_memory(usual, xodr, reason, words):
    with refusal(reason, words):
        usual.world(xodr)
    usual.world()


def test_every_limit_flag_is_documented_and_refuses_a_negative_value():
    listed = run("--help").stdout
    flags = set(re.findall(r"--max_\w+", listed))
    assert flags == set(re.findall(r"--max_\w+", (ROOT / "docs" / "limits.md").read_text()))
    for flag in sorted(flags):
        ended = run(f"{flag}=-1")
        assert ended.returncode != 0
        assert f"{flag} is -1" in ended.stderr
