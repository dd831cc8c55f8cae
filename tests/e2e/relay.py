"""A stand-in for a proxy, which fails calls where a test says."""

import queue
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc

from roadlens.v1 import common_pb2
from roadlens.v1 import sensor_service_pb2 as service_pb2

_ANY_SIZE = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
_FULL = common_pb2.Error(code=8, reason="OVERLOADED", message="full", retryable=True)


class Relay(grpc.GenericRpcHandler):
    """Passes calls to the address `target`, which may be changed.

    `faults[method, n]` spoils the nth call of a method, or with the method "tick", the nth tick of
    all streams. "full" refuses it as OVERLOADED, and "cut" loses the answer after it is served.
    """

    def __init__(self, target):
        self.target = target
        self.faults = {}
        self.counts = Counter()
        self.routes = []
        self._server = grpc.server(ThreadPoolExecutor(8), [self], options=_ANY_SIZE)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop(None).wait()

    def service(self, details):
        path = details.method
        self.routes.append((path.split("/")[-1], dict(details.invocation_metadata)))
        if path.endswith("StreamTicks"):
            return grpc.stream_stream_rpc_method_handler(lambda *call: self._stream(path, *call))
        return grpc.unary_unary_rpc_method_handler(lambda *call: self._unary(path, *call))

    def _fault(self, method):
        self.counts[method] += 1
        return self.faults.get((method, self.counts[method]))

    def _unary(self, path, request, context):
        fault = self._fault(path.split("/")[-1])
        if fault == "full":
            reason = [("roadlens-reason", "OVERLOADED"), ("roadlens-retryable", "true")]
            context.set_trailing_metadata(reason)
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "full")
        with grpc.insecure_channel(self.target, _ANY_SIZE) as channel:
            try:
                reply = channel.unary_unary(path)(request)
            except grpc.RpcError as error:
                _pass_on(error, context)
        if fault == "cut":
            context.abort(grpc.StatusCode.UNAVAILABLE, "cut")
        return reply

    def _stream(self, path, requests, context):
        forwarded = queue.SimpleQueue()
        with grpc.insecure_channel(self.target, _ANY_SIZE) as channel:
            replies = channel.stream_stream(path)(iter(forwarded.get, None))
            try:
                for index, request in enumerate(requests):
                    fault = self._fault("tick") if index else None
                    if fault == "full":
                        yield service_pb2.StreamResponse(
                            result={"error": _FULL}
                        ).SerializeToString()
                        continue
                    forwarded.put(request)
                    reply = next(replies)
                    if fault == "cut":
                        context.abort(grpc.StatusCode.UNAVAILABLE, "cut")
                    yield reply
            except grpc.RpcError as error:
                if replies.done():
                    _pass_on(error, context)
            finally:
                forwarded.put(None)


def _pass_on(error, context):
    context.set_trailing_metadata(error.trailing_metadata())
    context.abort(error.code(), error.details())
