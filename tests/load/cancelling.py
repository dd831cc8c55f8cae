"""Times how long a server takes to let go of each kind of long job, and of a queued call."""

import time

from tests.load.harness import Server, wait_for
from tests.load.test_fairness import LONG_JOBS, long_query, start


def cancel_ms(call, is_gone):
    began = time.monotonic()
    assert call.cancel(), "the job had ended"
    while not is_gone():
        time.sleep(0.002)
    return round(1000 * (time.monotonic() - began))


def running_ms(server, job, delay_s):
    call = start(server, job)
    time.sleep(delay_s)
    return cancel_ms(call, lambda: server.busy() == 0)


def queued_ms(server):
    """Of the last ten calls in a queue that is nearly full."""
    method, fields = long_query(server)
    fields["points"] = fields["points"][: 3 * 20_000]
    calls = [server.begin(method, **fields) for _ in range(128)]
    wait_for(lambda: server.busy() + sum(call.done() for call in calls) >= len(calls), 10)

    def cancel_last():
        # Others finish meanwhile, so the length of the queue would not tell.
        name = f'calls_total{{code="CANCELLED",method="{method}"}}'
        before = server.metric(name)
        return cancel_ms(calls.pop(), lambda: server.metric(name) > before)

    times_ms = [cancel_last() for _ in range(10)]
    for call in calls:
        call.cancel()
    return times_ms


if __name__ == "__main__":
    with Server() as server:
        for job in LONG_JOBS:
            times_ms = [running_ms(server, job, delay_s) for delay_s in (0, 0.15, 0.3)]
            print(job.__name__, times_ms, "ms", flush=True)
        print("queued", queued_ms(server), "ms")
