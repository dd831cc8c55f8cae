import socket
import subprocess

import pytest
from PIL import Image

import roadlens as rl
from roadlens.version import VERSION


@pytest.fixture(scope="module")
def drive():
    with rl.launch(threads=2) as client:

        def run(*flags):
            command = ["roadlens-drive", f"--server={client.address}", f"--map={rl.DEMO_TOWN}"]
            return subprocess.run([*command, *flags], capture_output=True, text=True)

        yield run


def test_it_reports_each_tick_and_saves_every_nth(drive, tmp_path):
    done = drive(f"--out={tmp_path}", "--ticks=7", "--save_every=3", "--width=64", "--height=48")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [f"tick {i}/7" for i in range(1, 8)]
    kinds = ("rgb", "semantic", "depth")
    names = {f"00000{frame}_{kind}.png" for frame in (0, 3, 6) for kind in kinds}
    assert {path.name for path in tmp_path.iterdir()} == names
    with Image.open(tmp_path / "000006_semantic.png") as semantic:
        assert semantic.size == (64, 48)
        assert semantic.getpixel((32, 47)) == (128, 64, 128)  # CityScapes' road.


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--map=absent.xodr", "cannot read absent.xodr"),
        ("--weather=Snow", '"Snow"'),
        ("--vehicles=0", "vehicles is 0"),
        ("--step_s=2", "step_s is 2"),
        ("--quality=best", '--quality is "best"'),
    ],
)
def test_a_bad_flag_gets_one_line_that_names_it(drive, tmp_path, flag, words):
    done = drive(f"--out={tmp_path}", flag)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert words in line


def test_its_version_is_the_packages(drive):
    done = drive("--version")
    assert (done.returncode, done.stdout) == (0, f"roadlens-drive {VERSION}\n")


def test_printing_ticks_ends_with_its_reader_even_while_it_waits_for_a_server():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        flags = [f"--server=127.0.0.1:{silent.getsockname()[1]}", f"--map={rl.DEMO_TOWN}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(["roadlens-drive", "--print_ticks", *flags], **pipes) as process:
            process.stdout.close()
            assert process.stderr.read() == b""  # It did not get as far as giving up.
    assert process.returncode == 1
