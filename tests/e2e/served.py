"""roadlens-server as an operator runs it: with its own ports, its log and its signals."""

import json
import queue
import re
import shutil
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

import roadlens as rl

PROGRAM = shutil.which("roadlens-server", path=Path(rl.__file__).parent / "bin")
SERVICE = "roadlens.v1.SensorService"
WAIT_S = 30


def run(*flags, **options):
    """Runs the program to its end, for flags with which it must not go on to serve."""
    command = [PROGRAM, "--listen=127.0.0.1:0", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=WAIT_S, **options)


def open_channel(address, credentials=None, options=()):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *options]
    if credentials:
        return grpc.secure_channel(address, credentials, options)
    return grpc.insecure_channel(address, options)


def health(address, service="", credentials=None):
    with open_channel(address, credentials) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        status = health_pb2_grpc.HealthStub(channel).Check(request, timeout=WAIT_S).status
    return health_pb2.HealthCheckResponse.ServingStatus.Name(status)


def eventually(condition):
    deadline = time.monotonic() + WAIT_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Served:
    """A server on free loopback ports. `lines` is its log, whole once it has ended."""

    def __init__(self, *flags, wait=True, **options):
        ports = [f"--{name}=127.0.0.1:0" for name in ("listen", "health_listen", "metrics_listen")]
        self.process = subprocess.Popen(
            [PROGRAM, *ports, "--log_format=json", "--threads=1", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.lines = []
        self._unread = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read_log)
        self._reader.start()
        try:
            self.health_address = self._address("serving health")
            self.metrics_address = self._address("serving metrics")
            if wait:
                self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise

    def _read_log(self):
        for line in self.process.stderr:
            self.lines.append(line)
            self._unread.put(line)
        self._unread.put(None)

    def _address(self, message):
        return re.search(r"127\.0\.0\.1:\d+", self.await_line(message))[0]

    def await_line(self, text):
        while line := self._unread.get(timeout=WAIT_S):
            if text in line:
                return line
        raise AssertionError(f"the server ended before it logged {text!r}: {self.lines}")

    def wait_until_ready(self):
        self.address = self._address("ready")

    def events(self):
        return [json.loads(line) for line in self.lines]

    def metrics_text(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}/metrics", timeout=WAIT_S) as page:
            return page.read().decode()

    def metrics(self):
        """Values by series, such as 'roadlens_calls_total{code="OK",method="Update"}'."""
        rows = [line.rsplit(" ", 1) for line in self.metrics_text().splitlines() if line[0] != "#"]
        return {series: float(value) for series, value in rows}

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        status = self.process.wait(WAIT_S)
        self._reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self._reader.join()
        self.process.__exit__(None, None, None)
