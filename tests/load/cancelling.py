"""Times how long a server takes to be idle after each kind of long job is cancelled."""

import time

from tests.load.harness import Server
from tests.load.test_fairness import LONG_JOBS, start

if __name__ == "__main__":
    with Server() as server:
        for job in LONG_JOBS:
            times_ms = []
            for delay_s in (0, 0.15, 0.3):
                call = start(server, job)
                time.sleep(delay_s)
                began = time.monotonic()
                assert call.cancel(), "the job had ended"
                while server.busy():
                    time.sleep(0.002)
                times_ms.append(round(1000 * (time.monotonic() - began)))
            print(job.__name__, times_ms, "ms", flush=True)
