"""TLS, client certificates and tokens, from the Python client and from roadlens-drive."""

import subprocess
from types import SimpleNamespace

import pytest

import roadlens as rl
from roadlens.local_server import LocalServer
from tests.e2e.certificates import make_authority
from tests.e2e.scenes import BARE, opendrive, refused, road

TOKEN = "the-token-of-these-tests"
XODR = opendrive(road())


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A server that demands a certificate and a token, and the arguments that satisfy it."""
    folder = tmp_path_factory.mktemp("secrets")
    authority = make_authority(folder, "ca")
    certificate, key = authority.issue("server")
    own_certificate, own_key = authority.issue("simulator")
    (token := folder / "token").write_text(TOKEN)
    (xodr := folder / "road.xodr").write_bytes(XODR)
    flags = {"tls_cert": certificate, "tls_key": key, "tls_client_ca": authority.ca}
    server = LocalServer(as_flags(flags | {"token_file": token, "threads": 1}))
    proofs = {"tls_ca": authority.ca, "tls_cert": own_certificate, "tls_key": own_key}
    yield SimpleNamespace(address=server.address, map=xodr, proofs=proofs | {"token_file": token})
    server.stop()


def as_flags(arguments):
    return [f"--{name}={value}" for name, value in arguments.items() if value is not None]


def python_error(guarded, arguments):
    try:
        with rl.connect(guarded.address, **arguments) as client:
            with client.stream(client.load_map(XODR), {}, **BARE) as stream:
                stream.step(rl.Tick(1, 0))
            return ""
    except rl.Error as error:
        return error.message


def drive_error(guarded, arguments):
    fixed = {"server": guarded.address, "map": guarded.map, "ticks": 1, "save_every": 0}
    command = ["roadlens-drive", *as_flags(fixed | arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


both = pytest.mark.parametrize("error_of", [python_error, drive_error])


@both
@pytest.mark.parametrize("text", [TOKEN, f"\ufeff{TOKEN}\r\n", f"\n {TOKEN} \nan-older-token\n"])
def test_the_right_proofs_pass_however_the_token_was_saved(guarded, error_of, text, tmp_path):
    (token := tmp_path / "token").write_bytes(text.encode())
    assert error_of(guarded, guarded.proofs | {"token_file": token}) == ""


@both
def test_each_fault_is_named_and_no_token_is_quoted(guarded, error_of, tmp_path):
    (wrong := tmp_path / "wrong").write_text("a-secret-that-is-wrong")
    (wide := tmp_path / "wide").write_text("a-secret-in-utf-16", "utf-16")
    for change, cause in [
        ({"token_file": None}, "token"),
        ({"token_file": wrong}, "token"),
        ({"token_file": wide}, "not printable ASCII"),
        ({"token_file": tmp_path / "absent"}, "cannot read"),
        ({"tls_cert": None, "tls_key": None}, "certificate"),
        ({"tls_key": None}, "together"),
        ({"tls_key": guarded.proofs["tls_cert"]}, "no private key"),
        ({"tls_ca": wrong}, "no certificate"),
    ]:
        message = error_of(guarded, guarded.proofs | change)
        assert cause in message, change
        assert "a-secret" not in message


def test_a_server_from_another_authority_or_with_another_name_is_not_trusted(guarded, tmp_path):
    for change in ({"tls_ca": make_authority(tmp_path, "other").ca}, {"tls_server_name": "x.test"}):
        with refused("UNAVAILABLE", "no server answered"):
            rl.connect(guarded.address, timeout_s=0.2, **guarded.proofs | change)


def test_a_token_goes_in_plain_text_only_if_asked(tmp_path):
    (token := tmp_path / "token").write_text(TOKEN)
    with rl.launch(1, [f"--token_file={token}"]) as plain:
        with refused("UNAVAILABLE"):
            rl.connect(plain.address, token=TOKEN, timeout_s=0.2)
        with rl.connect(plain.address, token=TOKEN, tls=False) as client:
            assert client.load_map(XODR).spawn_points


def test_the_demo_presents_its_proofs_and_hands_them_to_the_drive(guarded, command):
    options = [f"--{name.replace('_', '-')}={path}" for name, path in guarded.proofs.items()]
    options += ["--server", guarded.address, "--tls-server-name=localhost"]
    done = command("demo", "road.xodr", "--ticks=1", server=options)
    assert (done.status, done.out) == (0, "Wrote out/road.png\n"), done.err
    done = command("check", "road.xodr", server=[each for each in options if "--token" not in each])
    assert done.status == 1 and "roadlens: this server needs a token" in done.err
