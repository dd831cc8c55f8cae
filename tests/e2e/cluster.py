"""Replicas behind the shipped HAProxy configuration, all on loopback."""

import os
import shutil
import socket
import struct
import subprocess
import threading
from contextlib import ExitStack, contextmanager

import grpc

from roadlens.local_server import LocalServer
from roadlens.v1 import lanes_pb2
from tests.e2e.scenes import ROOT, raw_stub

HAPROXY = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def name_server(hosts):
    """Answers every query for IPv4 addresses with what is in the list `hosts` (RFC 1035)."""

    def serve():
        while (received := server.recvfrom(512))[0]:
            query, client = received
            question = query[12 : query.index(0, 12) + 5]
            answers = [
                struct.pack(">HHHIH", 0xC00C, 1, 1, 1, 4) + socket.inet_aton(host)
                for host in (hosts if question.endswith(b"\0\1\0\1") else [])
            ]
            header = query[:2] + struct.pack(">HHHHH", 0x8180, 1, len(answers), 0, 0)
            server.sendto(header + question + b"".join(answers), client)

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield "{}:{}".format(*server.getsockname())
        finally:
            server.sendto(b"", server.getsockname())
            thread.join()


class Cluster(ExitStack):
    """Each replica has an address of its own and the same port, as behind one DNS name."""

    def __init__(self, replicas=2, server_args=(), **environment):
        super().__init__()
        self.replicas = []
        self._server_args = server_args
        self._hosts = []
        self._port = 0
        try:
            self._start_replica()
            self._start_proxy(environment)
            self._await_replica()
            for _ in range(replicas - 1):
                self.add_replica()
        except BaseException:
            self.close()
            raise

    def add_replica(self):
        self._start_replica()
        self._await_replica()

    def holders(self, map_id):
        """The living replicas that have this map."""
        found = []
        for replica in self.replicas:
            with raw_stub(replica.address) as stub:
                code = stub.Waypoint.future(lanes_pb2.WaypointRequest(map_id=map_id)).code()
            if code is grpc.StatusCode.OK:
                found.append(replica)
        return found

    def _start_replica(self):
        host = f"127.0.0.{len(self.replicas) + 2}"
        replica = LocalServer(["--threads=1", f"--listen={host}:{self._port}", *self._server_args])
        self.callback(replica.stop)
        self._port = replica.address.rpartition(":")[2]
        self.replicas.append(replica)
        self._hosts.append(host)

    def _start_proxy(self, environment):
        assert HAPROXY, "haproxy is not installed; see deploy/apt-packages.txt"
        listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = "{}:{}".format(*listener.getsockname())
        self._proxy = subprocess.Popen(
            [HAPROXY, "-db", "-f", ROOT / "deploy/haproxy.cfg"],
            env={
                "ROADLENS_PROXY_LISTEN": f"fd@{listener.fileno()}",
                "ROADLENS_PROXY_DNS": self.enter_context(name_server(self._hosts)),
                "ROADLENS_REPLICAS": f"replicas.test:{self._port}",
                **environment,
            },
            pass_fds=[listener.fileno()],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.enter_context(self._proxy)
        self.callback(self._proxy.kill)

    def _await_replica(self):
        assert any("is UP/READY" in line for line in self._proxy.stdout), "haproxy has ended"
