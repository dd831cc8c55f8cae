"""Runs through the real proxy, during which a replica is lost."""

import hashlib
import os
import signal
import subprocess

import numpy as np
import pytest

import roadlens as rl
from tests.e2e.certificates import make_authority
from tests.e2e.cluster import Cluster
from tests.e2e.scenes import BARE, opendrive, refused, road
from tests.e2e.story import RIG, edit, frames_of, story

DEMO_ID = hashlib.sha256(rl.DEMO_TOWN.read_bytes()).hexdigest()


def lose_the_holder(cluster, map_id, how=signal.SIGKILL):
    (holder,) = cluster.holders(map_id)
    os.kill(holder.pid, how)
    return holder


def stream_the_story(client, disturb):
    town = client.load_map(opendrive(road()))
    with client.create_world(town, **BARE) as world:
        edit(world)
        with world.stream(RIG, ["rgb", "flow", "instance"]) as stream:
            return frames_of(stream.run(story(90, {75: lambda: disturb(town)})))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_pythons_frames_are_the_same_when_a_replica_is_lost_in_mid_run(client, how):
    undisturbed = stream_the_story(client, lambda town: None)
    with Cluster() as cluster, rl.connect(cluster.address) as proxied:
        frames = stream_the_story(proxied, lambda town: lose_the_holder(cluster, town.id, how))
        assert proxied.recoveries >= 1
    assert [frame for frame, _ in frames] == list(range(1, 91))
    assert frames == undisturbed


def start_drive(address, out, *flags):
    command = ["roadlens-drive", f"--map={rl.DEMO_TOWN}", f"--server={address}", f"--out={out}"]
    command += ["--width=96", "--height=64", "--vehicles=8", "--walkers=8", "--weather=WetSunset"]
    return subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True)


def test_the_cpp_clients_frames_are_the_same_when_a_replica_is_killed(client, tmp_path):
    alone, disturbed = tmp_path / "alone", tmp_path / "disturbed"
    flags = ["--ticks=90", "--save_every=3"]
    progress = start_drive(client.address, alone, *flags).communicate()[0]

    # The program cannot get past this picture until the test reads it.
    gate = disturbed / "000075_rgb.png"
    disturbed.mkdir()
    os.mkfifo(gate)
    with Cluster() as cluster, start_drive(cluster.address, disturbed, *flags) as drive:
        lines = [drive.stdout.readline() for _ in range(75)]
        killed = lose_the_holder(cluster, DEMO_ID)
        picture = gate.read_bytes()
        assert "".join(lines) + drive.stdout.read() == progress
        assert drive.wait() == 0
        assert cluster.holders(DEMO_ID) == [each for each in cluster.replicas if each != killed]
    gate.unlink()
    gate.write_bytes(picture)

    def files(folder):
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    assert len(files(alone)) == 3 * 30
    assert files(disturbed) == files(alone)


def test_a_new_replica_moves_no_world_and_takes_stand_alone_captures():
    xodr = opendrive(road())
    camera = {"a": rl.Camera(rl.Transform(z=2), image_size_x=32, image_size_y=24)}
    with Cluster(replicas=1) as cluster:
        clients = [cluster.enter_context(rl.connect(cluster.address)) for _ in range(16)]
        worlds = [each.create_world(each.load_map(xodr), **BARE) for each in clients]
        town = clients[0].load_map(xodr)
        cluster.add_replica()
        for world in worlds:
            world.update(1, 0)
        assert [each.recoveries for each in clients] == [0] * 16
        assert cluster.holders(town.id) == cluster.replicas[:1]

        # All of these would reach one replica about once in a billion runs.
        shots = [clients[0].capture(town, camera, "depth", **BARE)["a"] for _ in range(40)]
        assert cluster.holders(town.id) == cluster.replicas
        assert all(np.array_equal(shot.depth, shots[0].depth) for shot in shots)


def test_both_clients_pass_the_proxy_with_tls_a_certificate_and_a_token(tmp_path):
    authority = make_authority(tmp_path, "ca")
    certificate, key = authority.issue("tls")
    own_certificate, own_key = authority.issue("simulator")
    token = tmp_path / "token"
    token.write_text("a-token-for-this-test\n")
    server_args = [f"--tls_cert={certificate}", f"--tls_key={key}", f"--token_file={token}"]
    server_args += [f"--tls_client_ca={authority.ca}"]
    proofs = {"tls_ca": authority.ca, "tls_cert": own_certificate, "tls_key": own_key}
    xodr = opendrive(road())

    tls = {"ROADLENS_PROXY_TLS": tmp_path, "ROADLENS_REPLICA_TLS_NAME": "localhost"}
    with Cluster(1, server_args, **tls, ROADLENS_PROXY_CLIENT_CA=authority.ca) as cluster:
        with rl.connect(cluster.address, **proofs, token_file=token) as client:
            assert client.load_map(xodr).spawn_points
        flags = [f"--{name}={path}" for name, path in (proofs | {"token_file": token}).items()]
        with start_drive(cluster.address, tmp_path / "out", "--ticks=1", *flags) as drive:
            assert drive.stdout.read() == "tick 1/1\n"
        with refused("UNAUTHENTICATED"), rl.connect(cluster.address, **proofs) as client:
            client.load_map(xodr)
        with refused("UNAVAILABLE"):
            no_certificate = {"tls_ca": authority.ca, "token_file": token}
            with rl.connect(cluster.address, **no_certificate, timeout_s=0.3, retry_s=0) as client:
                client.load_map(xodr)

    # A proxy that checks no certificates lends nobody its own.
    with (
        Cluster(1, server_args, **tls) as cluster,
        rl.connect(cluster.address, **no_certificate) as client,
        refused("UNAUTHENTICATED"),
    ):
        client.load_map(xodr)
