"""The private server of `launch`."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import grpc

from roadlens import errors, programs

_LISTENING = "listening on "


def _describe_exit(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed, as happens when memory runs out"
    return f"ended: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}"


class _Messages:
    """Passes on a program's standard error, but holds it back until `release`."""

    def __init__(self, pipe: IO[str], on_end: Callable[[], object]) -> None:
        self.held: list[str] = []
        self._on_end = on_end
        self._holding = True
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[str]) -> None:
        with pipe:
            for line in pipe:
                with self._lock:
                    self.held.append(line)
                    self._flush()
        self._on_end()

    def _flush(self) -> None:
        if not self._holding:
            with suppress(OSError):  # The pipe must be drained even if nobody listens.
                os.write(2, "".join(self.held).encode())
            self.held.clear()

    def release(self) -> None:
        with self._lock:
            self._holding = False
            self._flush()

    def wait_for_end(self) -> None:
        self._thread.join()


class LocalServer:
    """A server on a free loopback port, which ends with this process however that ends."""

    def __init__(self, arguments: Sequence[str]) -> None:
        own = ["--listen=127.0.0.1:0", "--log_level=warning", f"--parent_pid={os.getpid()}"]
        # In its own session, a Ctrl-C that interrupts one call does not end the server.
        self._process = programs.start(
            "roadlens-server", [*own, *arguments], own_session=True, stderr=subprocess.PIPE
        )
        self.pid = self._process.pid
        assert self._process.stdout is not None and self._process.stderr is not None
        self.fate: str | None = None  # How it ended, if `stop` found that it had.
        self._ended = False
        self._dependants: list[subprocess.Popen[str]] = []
        self._messages = _Messages(self._process.stderr, self._end_dependants)
        try:
            with self._process.stdout as output:
                line = output.readline()
        except BaseException:  # Ctrl-C while it loads assets or maps.
            self.stop()
            raise
        if not line.startswith(_LISTENING):
            self.stop()
            why = programs.last_words(self._messages.held)
            raise errors.Error(grpc.StatusCode.UNAVAILABLE, f"roadlens-server did not start: {why}")
        self._messages.release()
        self.address = line.removeprefix(_LISTENING).strip()

    @contextmanager
    def serving(self, program: subprocess.Popen[str]) -> Iterator[None]:
        """Ends `program` if this server ends, which it would otherwise wait to see come back."""
        self._dependants.append(program)
        try:
            if self._ended:
                program.kill()
            yield
        finally:
            self._dependants.remove(program)

    def _end_dependants(self) -> None:
        self._ended = True
        for program in self._dependants.copy():
            program.kill()

    def stop(self) -> None:
        if self._process.returncode is not None:
            return
        ended = self._ended
        self._process.terminate()
        try:
            if (status := self._process.wait(timeout=3)) or ended:
                self.fate = _describe_exit(status)
        except subprocess.TimeoutExpired:  # It is in the middle of a long build or render.
            self._process.kill()
            self._process.wait()
        self._messages.wait_for_end()
