"""A server process and bare stubs, so that no client's retries hide what it answers."""

import os
import queue
import resource
import time
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest

from roadlens.v1 import sensor_service_pb2 as service_pb2
from roadlens.v1 import sensor_service_pb2_grpc
from tests.e2e.scenes import BARE, CAR, opendrive, road
from tests.e2e.served import PROGRAM, Served, open_channel

SERVICE = service_pb2.DESCRIPTOR.services_by_name["SensorService"]
FLAT = opendrive(road())
MIB = 1 << 20


def request_for(method, **fields):
    return SERVICE.methods_by_name[method].input_type._concrete_class(**fields)


def wait_for(condition, seconds=120):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.01)


def reason_of(error):
    return dict(error.trailing_metadata() or ()).get("roadlens-reason")


@contextmanager
def refusal(reason, *words):
    """Expects a call to fail for that reason, with a message that has all the words."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    error = caught.value
    assert reason_of(error) == reason, error
    assert all(word in error.details() for word in words), error


def camera(width, height, outputs=("RGB",), *, name="", quality="FAST", parent=0, **attributes):
    attributes |= {"image_size_x": width, "image_size_y": height}
    return {
        "name": name,
        "camera": {
            "transform": {"x": 1.5, "z": 1.7},
            "attach_to": parent,
            "quality": f"QUALITY_{quality}",
            "attributes": {key: str(value) for key, value in attributes.items()},
        },
        "outputs": [{"output": f"OUTPUT_{output}"} for output in outputs],
    }


def cars(count):
    return [
        {"id": i + 1, "blueprint": CAR, "transform": {"x": 20 + 7 * i, "y": 2}}
        for i in range(count)
    ]


def texture(side, shade=0, name="road/albedo"):
    levels = [bytes([shade]) * (side * side * 3)]
    return {"name": name, "width": side, "height": side, "channels": 3, "levels": levels}


def grid_city(rows, columns):
    """Unconnected streets of 200 m, `rows` by `columns`."""
    places = [(row, column) for row in range(rows) for column in range(columns)]
    return opendrive(*(road(f"{r}-{c}", x=210 * c, y=90 * r) for r, c in places))


class Caller:
    """One connection. `call("Update", world_id=...)` takes the request's fields."""

    def __init__(self, address):
        self.channel = open_channel(address, options=[("grpc.max_receive_message_length", -1)])
        self.stub = sensor_service_pb2_grpc.SensorServiceStub(self.channel)

    def call(self, method, timeout_s=None, **fields):
        return getattr(self.stub, method)(request_for(method, **fields), timeout=timeout_s)

    def begin(self, method, timeout_s=None, **fields):
        return getattr(self.stub, method).future(request_for(method, **fields), timeout=timeout_s)

    def load(self, xodr=FLAT):
        return self.call("LoadMap", opendrive=xodr).map_id

    def world(self, xodr=FLAT, town=BARE):
        return self.call("CreateWorld", map_id=self.load(xodr), town=town).world_id

    def stream(self, **opening):
        return Stream(self.stub, opening)


class Stream:
    def __init__(self, stub, opening):
        self._outbox = queue.SimpleQueue()
        self._outbox.put(service_pb2.StreamRequest(open=opening))
        self.replies = stub.StreamTicks(iter(self._outbox.get, None))
        self.replies.add_done_callback(lambda _: self._outbox.put(None))
        self.world_id = next(self.replies).opened.world_id

    def send(self, **tick):
        self._outbox.put(service_pb2.StreamRequest(tick=tick))

    def receive(self):
        result = next(self.replies).result
        for _ in range(result.chunk_count):
            chunk = next(self.replies).chunk
            result.shots[chunk.shot].images[chunk.image].data += chunk.data
        return result

    def tick(self, **tick):
        self.send(**tick)
        return self.receive()

    def close(self):
        self._outbox.put(None)
        assert not list(self.replies)


class Server(Caller):
    """Runs a server on loopback with `flags`, and fails unless it then exits cleanly.

    With `cap_mib`, that is its --max_memory_mib, its peak must stay below it, and the kernel
    refuses it four times as much address space, which includes stacks and freed pages.
    """

    def __init__(self, *, program=PROGRAM, cap_mib=None, threads=2, **flags):
        self._cap_mib = cap_mib
        flags |= {"threads": threads, "max_memory_mib": cap_mib or 0, "parent_pid": os.getpid()}
        options = (f"--{name}={value}" for name, value in flags.items())
        self._served = Served(*options, executable=program)
        self.process, self.address = self._served.process, self._served.address
        if cap_mib is not None:
            resource.prlimit(self.process.pid, resource.RLIMIT_DATA, [4 * cap_mib * MIB] * 2)
        super().__init__(self.address)

    def metric(self, name):
        """The value of `roadlens_NAME`, where NAME includes any labels."""
        return self._served.metrics()[f"roadlens_{name}"]

    def busy(self):
        """The calls that are building, rendering or querying, or waiting to."""
        return self.metric("calls_running") + self.metric("calls_queued")

    def memory_mib(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def cpu_s(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        peak_mib = self.memory_mib("VmHWM") if failure is None else 0
        self.channel.close()
        with self._served:
            assert self._served.stop() == 0, "".join(self._served.lines[-2000:])
        assert self._cap_mib is None or peak_mib <= self._cap_mib
