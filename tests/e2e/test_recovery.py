"""The Python client against lost worlds, lost answers, full servers and other replicas."""

import copy
import itertools
import json
import threading
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import roadlens as rl
from roadlens import journal
from roadlens.v1 import lanes_pb2, world_pb2
from tests.e2e.relay import Relay
from tests.e2e.scenes import BARE, car, is_on_server, opendrive, quick, raw_stub, refused, road
from tests.e2e.served import Served, eventually
from tests.e2e.story import RIG, digest, edit, frames_of, story

XODR = opendrive(road())
OUTPUTS = ["rgb", "flow"]


@pytest.fixture(scope="module")
def other():
    with rl.launch(1) as launched:
        yield launched


@pytest.fixture
def relay(client):
    with Relay(client.address) as started:
        yield started


@pytest.fixture
def relayed(relay):
    with rl.connect(relay.address) as connected:
        yield connected


def expire(client, world_id):
    with raw_stub(client.address) as stub:
        stub.DestroyWorld(world_pb2.DestroyWorldRequest(world_id=world_id))


def stream(client, ticks, *, pipelined=True):
    with client.stream(client.load_map(XODR), RIG, OUTPUTS, **BARE) as opened:
        return frames_of(opened.run(ticks) if pipelined else map(opened.step, ticks))


def update_and_capture(client, ticks):
    with client.create_world(client.load_map(XODR), **BARE) as world:
        edit(world)
        frames = []
        for tick in ticks:
            answer = world.update(tick.frame, tick.time_s, tick.actors, tick.weather)
            assert answer.checkpoint is None
            frames.append(digest(world.render(RIG["front"], OUTPUTS)))
        return frames, world.save_edits()


@pytest.fixture(scope="module")
def undisturbed(client):
    return stream(client, story(12))


@settings(quick, max_examples=12)
@given(
    faults=st.dictionaries(
        st.tuples(st.sampled_from(["tick"] * 3 + ["Update", "CreateWorld"]), st.integers(1, 14)),
        st.sampled_from(["full", "cut"]),
        min_size=3,
        max_size=8,
    ),
    pipelined=st.booleans(),
)
def test_no_faults_lose_double_or_change_a_streams_frames(client, undisturbed, faults, pipelined):
    with Relay(client.address) as relay, rl.connect(relay.address) as relayed:
        relay.faults = faults
        assert stream(relayed, story(12), pipelined=pipelined) == undisturbed


def test_unary_calls_go_on_with_their_map_edits_and_history(client, other, relay, relayed):
    relay.faults = {("UpdateAssets", 2): "cut", ("Update", 3): "cut", ("Capture", 2): "cut"}
    relay.faults |= {("LoadMap", 1): "full", ("Update", 6): "full", ("Capture", 4): "full"}
    ticks = story(9, {8: lambda: setattr(relay, "target", other.address)})
    assert update_and_capture(relayed, ticks) == update_and_capture(client, story(9))
    assert relayed.recoveries == 3


def test_lane_queries_and_stand_alone_captures_upload_a_missing_map(other, relay, relayed):
    first, second = (relayed.load_map(opendrive(road(name))) for name in ("first", "second"))
    relay.target = other.address
    assert first.certified_waypoints([50, 2, 0])["road_id"] == ["first"]
    assert "front" in relayed.capture(second, RIG, tick=next(story(1)), **BARE)
    assert relay.counts["LoadMap"] == 4


def test_a_full_server_costs_a_closed_loop_no_rebuild(relay, relayed, undisturbed):
    relay.faults = {("tick", n): "full" for n in (2, 3, 4, 9)}
    assert stream(relayed, story(12), pipelined=False) == undisturbed
    assert relayed.recoveries == 0


def test_only_new_worlds_leave_a_full_replica(relay, relayed):
    town = relayed.load_map(XODR)
    relay.faults = {("CreateWorld", 2): "full"}
    with relayed.create_world(town, **BARE) as old, relayed.create_world(town, **BARE) as new:
        old.update(1, 0)
        new.update(1, 0)
    routes = [metadata["roadlens-route"] for _, metadata in relay.routes]
    first, second = routes[0], routes[3]
    assert first != second
    assert routes[:6] == [first, first, first, second, first, second]


def test_retries_end_with_the_last_error(relay):
    relay.faults = {("LoadMap", n): "full" for n in range(1000)}
    for retry_s, most_tries in ((0, 1), (0.3, 8)):
        relay.counts.clear()
        with (
            rl.connect(relay.address, retry_s=retry_s) as impatient,
            refused("RESOURCE_EXHAUSTED", reason="OVERLOADED"),
        ):
            impatient.load_map(XODR)
        assert min(2, most_tries) <= relay.counts["LoadMap"] <= most_tries


def test_without_recovery_a_lost_world_is_an_error(client):
    with rl.connect(client.address, retry_s=0) as plain:
        world = plain.create_world(plain.load_map(XODR), **BARE)
        expire(client, world.id)
        with refused("NOT_FOUND", reason="WORLD_GONE"):
            world.update(1, 0)


def test_a_stream_follows_a_world_that_another_call_moved(client, other, relay, relayed):
    def run(client, move):
        with (
            client.create_world(client.load_map(XODR), **BARE) as world,
            world.stream(RIG) as opened,
        ):
            events = {4: move, 6: lambda: edit(world)}
            return frames_of(map(opened.step, story(8, events)))

    assert run(relayed, lambda: setattr(relay, "target", other.address)) == run(client, int)
    assert relayed.recoveries == 1


def leave_the_loop(opened, ticks, ahead=1):
    for result in opened.run(ticks, ahead=ahead):
        if result.acknowledgement.frame == 3:
            break


def leave_after_the_last_tick(opened, ticks):
    leave_the_loop(opened, ticks, ahead=9)


def have_a_tick_refused(opened, ticks):
    with refused("FAILED_PRECONDITION"):
        list(opened.run([*ticks[:3], ticks[0], ticks[3]]))


def fail_to_make_a_tick(opened, ticks):
    with pytest.raises(IndexError):
        list(opened.run(ticks[i] for i in range(5)))


@pytest.mark.parametrize(
    "leave", [leave_the_loop, leave_after_the_last_tick, have_a_tick_refused, fail_to_make_a_tick]
)
@pytest.mark.parametrize("faults", [{}, {("tick", 4): "cut"}], ids=["calm", "cut"])
def test_a_tick_that_outran_its_loop_is_replayed_in_its_place(
    client, relay, relayed, leave, faults
):
    *ticks, last = story(5)
    with client.create_world(client.load_map(XODR), **BARE) as world:
        for tick in [*ticks, last]:
            world.update(tick.frame, tick.time_s, tick.actors, tick.weather)
        expected = digest(world.render(RIG["front"], OUTPUTS))
    relay.faults = faults
    with relayed.create_world(relayed.load_map(XODR), **BARE) as world:
        with world.stream(RIG) as opened:
            leave(opened, ticks)
            world.update(last.frame, last.time_s, last.actors, last.weather)
        expire(client, world.id)
        assert digest(world.render(RIG["front"], OUTPUTS)) == expected


def test_a_reset_forgets_the_given_exposure_with_or_without_a_recovery(client, relay, relayed):
    again = [rl.Tick(1, 0.05, [car()], reset=True), rl.Tick(2, 0.1, [car()])]
    relay.faults = {("tick", 2): "cut"}
    plain = {"front": copy.copy(RIG["front"])}
    plain["front"].previous_exposure = None
    with client.stream(client.load_map(XODR), RIG | plain, OUTPUTS, **BARE) as opened:
        fresh = frames_of(opened.run(again))
    for each in (client, relayed):
        assert stream(each, [*story(3), *again])[3:] == fresh
    assert relayed.recoveries == 1
    # A first tick that says `reset` keeps it, however often it is sent.
    first, resent = stream(client, [again[0]] * 2)
    assert first == resent != fresh[0]


def test_threads_that_share_a_lost_world_build_it_once(client, relayed):
    with relayed.create_world(relayed.load_map(XODR), **BARE) as world:
        world.update(7, 0, [car()])
        expire(client, world.id)
        frames = []
        threads = [
            threading.Thread(target=lambda: frames.append(world.render(RIG["slow"]).frame))
            for _ in range(4)
        ]
        for action, thread in itertools.product(("start", "join"), threads):
            getattr(thread, action)()
        assert (frames, relayed.recoveries) == ([7] * 4, 1)
    assert not is_on_server(client, world.id)


def test_replay_is_bounded_in_ticks(client, relay, relayed):
    with relayed.create_world(relayed.load_map(XODR), **BARE) as world:
        # The first tick brings a checkpoint, and so does the one after each full journal.
        ticks = 2 * (journal.MAX_TICKS + 1)
        for frame in range(ticks):
            world.update(frame, 0, [car()])
        expire(client, world.id)
        assert world.render(RIG["slow"]).frame == ticks - 1
        assert relay.counts["Update"] - ticks == journal.MAX_TICKS


def test_replay_is_bounded_in_bytes(world):
    tracemalloc.start()
    for frame in range(40):
        world.update(frame, 0, [rl.Actor(1, "x" * (1 << 20), actor_class="van")])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < journal.MAX_TICK_BYTES + (8 << 20)


@pytest.mark.parametrize("part", ["build", "simd", "assets"])
def test_a_checkpoint_with_another_fingerprint_needs_leave(client, flat, world, part):
    checkpoint = world_pb2.Checkpoint.FromString(world.update(4, 0, checkpoint=True).checkpoint)
    own = getattr(checkpoint.fingerprint, part)
    assert len(own) >= (20 if part == "build" else 4)
    setattr(checkpoint.fingerprint, part, "other")
    foreign = checkpoint.SerializeToString()
    with refused("FAILED_PRECONDITION", part, own, "other", reason="FINGERPRINT_MISMATCH"):
        client.create_world(flat, checkpoint=foreign, **BARE)
    with rl.connect(client.address, ignore_fingerprint=True) as lenient:
        camera = {"a": rl.Camera(image_size_x=8, image_size_y=8)}
        assert lenient.capture(flat, camera, checkpoint=foreign, **BARE)["a"].frame == 4


@pytest.mark.parametrize("part", ["assets", "simd"])
def test_recovery_refuses_a_replica_that_differs(client, world, relay, relayed, tmp_path, part):
    manifest = tmp_path / "manifest.json"
    manifest.write_text('{"format": 1, "entries": [], "bindings": {}}')
    flags = {"assets": [f"--assets={manifest}"], "simd": ["--simd=sse4"]}[part]
    own = world_pb2.Checkpoint.FromString(world.update(1, 0, checkpoint=True).checkpoint)
    if part == "simd" and own.fingerprint.simd != "avx2":
        pytest.skip("this processor has no second target")
    with (
        rl.launch(1, flags) as stranger,
        rl.connect(relay.address, ignore_fingerprint=True) as lenient,
    ):
        worlds = [each.create_world(each.load_map(XODR), **BARE) for each in (relayed, lenient)]
        for each in worlds:
            each.update(1, 0)
        relay.target = stranger.address
        with refused("FAILED_PRECONDITION", part, reason="FINGERPRINT_MISMATCH"):
            worlds[0].update(2, 0)
        assert worlds[1].update(2, 0).frame == 2


def test_a_stream_goes_on_after_an_interrupt(client, undisturbed, monkeypatch):
    def lose_the_answer(call):
        monkeypatch.undo()
        call.next()
        raise KeyboardInterrupt

    with client.stream(client.load_map(XODR), RIG, OUTPUTS, **BARE) as opened:
        first, second, *rest = story(12)
        opened.step(first)
        monkeypatch.setattr("roadlens.stream._Call.next", lose_the_answer)
        with pytest.raises(KeyboardInterrupt):
            opened.step(second)
        assert frames_of(opened.run(rest)) == undisturbed[2:]


def test_the_fingerprint_follows_the_bytes_of_assets_and_not_their_folder(tmp_path):
    def fingerprint(name, color):
        (folder := tmp_path / name).mkdir()
        if color:
            Image.new("RGB", (4, 4), color).save(folder / "a.png")
        entry = {"id": "a", "kind": "texture_set", "license": "CC0-1.0", "tile_meters": 1}
        entry |= {"author": "a", "source": "a", "files": [{"role": "albedo", "path": "a.png"}]}
        manifest = {"format": 1, "entries": [entry], "bindings": {"surface.road": "a"}}
        (folder / "m.json").write_text(json.dumps(manifest))
        with rl.launch(1, [f"--assets={folder / 'm.json'}", f"--asset_cache={folder}"]) as own:
            answer = own.create_world(own.load_map(XODR), **BARE).update(1, 0, checkpoint=True)
        return world_pb2.Checkpoint.FromString(answer.checkpoint).fingerprint.assets

    red = fingerprint("red", "red")
    assert fingerprint("copy", "red") == red
    assert len({red, fingerprint("blue", "blue"), fingerprint("absent", None)}) == 3


def test_a_world_that_expired_on_an_evicted_map_comes_back():
    limits = ["--max_world_idle_s=1", "--max_idle_maps=1", "--max_idle_towns=0"]
    with Served(*limits) as server, rl.connect(server.address) as own:
        town = own.load_map(XODR)
        world = own.create_world(town, **BARE)
        edit(world)
        for tick in story(6):
            world.update(tick.frame, tick.time_s, tick.actors, tick.weather)
        before = digest(world.render(RIG["front"], OUTPUTS))
        server.await_line("expired")
        query = lanes_pb2.WaypointRequest(map_id=town.id)

        def is_evicted():  # Once the server has swept its town away.
            for name in ("second", "third"):
                own.load_map(opendrive(road(name)))
            with raw_stub(server.address) as stub:
                return stub.Waypoint.future(query).code().name == "NOT_FOUND"

        eventually(is_evicted)
        assert digest(world.render(RIG["front"], OUTPUTS)) == before
        assert own.recoveries >= 1
