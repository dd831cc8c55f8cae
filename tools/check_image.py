"""Follows deploy/Dockerfile in debootstrap roots, and renders from them as their own user.

It needs root, debootstrap and iproute2, but no Docker. The stage `build` is not run: its output
is installed from build/. Every other stage's instructions run as written. The images then run
with read-only roots, as deploy/compose.yaml sets them up, in a network that has only loopback.
"""

import argparse
import ctypes
import json
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
PROXY = "127.0.0.1:50050"  # The containers share one network here.
RENDER = ["render", "demo", "--only=view", "--size=640x360"]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def unshare(namespace: int) -> None:
    """Moves this process, and those that it starts later, into a namespace of its own."""
    if ctypes.CDLL(None, use_errno=True).unshare(namespace) != 0:
        sys.exit(f"cannot make a namespace: {os.strerror(ctypes.get_errno())}")


@dataclass
class Image:
    root: Path
    environment: dict[str, str] = field(default_factory=lambda: {"PATH": PATH})
    user: str = "0:0"
    entrypoint: list[str] = field(default_factory=list)
    health_check: list[str] = field(default_factory=list)

    def start(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [shutil.which("chroot") or "chroot", f"--userspec={self.user}", self.root, *command],
            env={**(environment or {}), **self.environment},
        )

    def succeeds(self, *command: str) -> bool:
        return self.start(command).wait() == 0


@contextmanager
def mounted(source: str | Path, target: Path, *options: str) -> Iterator[None]:
    if not target.exists():
        target.mkdir(parents=True)
    run("mount", *options, source, target)
    try:
        yield
    finally:
        run("umount", target)


def instructions() -> Iterator[tuple[str, str]]:
    for line in (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line.strip() and not line.startswith("#"):
            name, _, rest = line.partition(" ")
            yield name, rest.strip()


def copy_context(target: Path) -> None:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, target / name)


def run_step(image: Image, script: str) -> None:
    """A RUN instruction, which reaches the package indexes as this machine does."""
    with (
        mounted("proc", image.root / "proc", "-t", "proc"),
        mounted("tmpfs", image.root / "run", "-t", "tmpfs"),
    ):
        for name in ("etc/hosts", "etc/resolv.conf"):
            shutil.copy(Path("/", name), image.root / name)
        shutil.copy(ssl.get_default_verify_paths().cafile, image.root / "run/trusted.crt")
        if image.start(["sh", "-c", script], {"PIP_CERT": "/run/trusted.crt"}).wait() != 0:
            sys.exit(f"failed: RUN {script}")


def follow(image: Image, name: str, rest: str, sources: Mapping[str, Path]) -> None:
    if name == "RUN":
        run_step(image, rest)
    elif name == "COPY":
        *paths, target = rest.split()
        origin = sources[paths.pop(0).removeprefix("--from=") if "--from=" in rest else "."]
        folder = target if target.endswith("/") else os.path.dirname(target)
        (image.root / folder[1:]).mkdir(parents=True, exist_ok=True)
        run("cp", "-a", *(f"{origin}/{path}" for path in paths), f"{image.root}{target}")
    elif name == "ENV":
        variable, _, value = rest.partition("=")
        image.environment = {**image.environment, variable: value}
    elif name == "USER":
        image.user = rest
    elif name == "ENTRYPOINT":
        image.entrypoint = json.loads(rest)
    elif name == "HEALTHCHECK":
        image.health_check = json.loads(rest.partition("CMD")[2])
    elif name != "EXPOSE":
        sys.exit(f"unknown instruction {name}")


def build(folder: Path, debian: Path) -> dict[str, Image]:
    sources = {".": folder / "context", "build": folder / "build"}
    copy_context(sources["."])
    install = ["--prefix", sources["build"] / "out", "--strip", "--component", "programs"]
    run("cmake", "--install", ROOT / "build", *map(str, install))
    images = {"debian:12-slim": Image(debian)}
    stage = ""
    for name, rest in instructions():
        if name == "FROM":
            parent, _, stage = rest.split()
            images[stage] = replace(images[parent], root=folder / stage)
            if stage != "build":
                run("cp", "-a", images[parent].root, folder / stage)
                sources[stage] = folder / stage
        elif stage != "build":
            follow(images[stage], name, rest, sources)
    return images


def check(claim: str, holds: bool) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def confine(image: Image, secrets: Path, names: Sequence[str], stack: ExitStack) -> None:
    """Makes the root read-only, with the secrets that Compose would mount."""
    (image.root / "run/secrets").mkdir(parents=True)
    for name in names:
        shutil.copy(secrets / name, image.root / "run/secrets")
    (image.root / "etc/resolv.conf").write_text("nameserver 127.0.0.1\n")
    stack.enter_context(mounted(image.root, image.root, "--bind", "-o", "ro"))
    stack.enter_context(mounted("proc", image.root / "proc", "-t", "proc"))
    confined = 'test "$(id -u)" -ne 0 && test ! -w /tmp && ! command -v c++ cmake'
    check(
        f"{image.root.name}: not root, read-only, no compiler", image.succeeds("sh", "-c", confined)
    )


def render(images: Mapping[str, Image], secrets: Path, stack: ExitStack) -> None:
    services = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    server, proxy, tools = images["server"], images["proxy"], images["tools"]
    confine(server, secrets, services["roadlens"]["secrets"], stack)
    confine(proxy, secrets, services["proxy"]["secrets"], stack)
    confine(tools, secrets, ["ca.crt", "token"], stack)
    stack.enter_context(mounted("tmpfs", tools.root / "tmp", "-t", "tmpfs"))

    def keep_running(process: subprocess.Popen[bytes]) -> subprocess.Popen[bytes]:
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    check("the server does not start unguarded", not server.succeeds(*server.entrypoint))
    check("the health check fails without a server", not server.succeeds(*server.health_check))
    replica = keep_running(server.start([*server.entrypoint, *services["roadlens"]["command"]]))
    time.sleep(3)
    check("the health check passes", server.succeeds(*server.health_check))
    proxy.environment = proxy.environment | services["proxy"]["environment"]
    proxy.environment |= {"ROADLENS_PROXY_LISTEN": PROXY, "ROADLENS_REPLICAS": "127.0.0.1:50051"}
    keep_running(proxy.start(proxy.entrypoint))
    time.sleep(3)

    remote = [*tools.entrypoint, *RENDER, f"--server={PROXY}", "--tls-ca=/run/secrets/ca.crt"]
    check("a call without the token fails", not tools.succeeds(*remote, "--out=/tmp/none"))
    remote += ["--token-file=/run/secrets/token", "--out=/tmp/remote"]
    check("tools renders through the proxy", tools.succeeds(*remote))
    check("tools renders alone", tools.succeeds(*tools.entrypoint, *RENDER, "--out=/tmp/alone"))
    run(sys.executable, "-m", "roadlens", *RENDER, f"--out={tools.root}/tmp/host")
    pictures = [path.read_bytes() for path in tools.root.glob("tmp/*/*.png")]
    check("both pictures equal this machine's", len(pictures) == 3 and len(set(pictures)) == 1)
    check("roadlens-drive loads", tools.succeeds("roadlens-drive", "--version"))
    replica.terminate()
    check("the server exits with 0 on SIGTERM", replica.wait(30) == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debian", type=Path, help="a root that debootstrap has already made")
    given = parser.parse_args()
    unshare(CLONE_NEWNS)
    run("mount", "--make-rprivate", "/")
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        if given.debian is None:
            given.debian = folder / "debian"
            run("debootstrap", "--variant=minbase", "bookworm", given.debian)
        images = build(folder, given.debian)
        run(ROOT / "deploy/make-secrets.sh", folder / "secrets")
        unshare(CLONE_NEWNET)
        run("ip", "link", "set", "lo", "up")
        render(images, folder / "secrets", stack)


if __name__ == "__main__":
    main()
