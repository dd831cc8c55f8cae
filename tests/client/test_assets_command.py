"""`roadlens assets`, against a loopback server that each test starts."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import roadlens as rl
from roadlens.cli import main

SKY = b"#?RADIANCE" + bytes(range(256)) * 2000


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


class Site:
    """Files on offer, a manifest of them, and a cache."""

    def __init__(self, folder):
        self.served, self.asked, self.entries = {}, [], []
        self.url = ""
        self.folder = folder
        self.cache = folder / "cache"

    def add(self, name, content, license="CC0-1.0", **fields):
        self.served[f"/{name}"] = content
        file = {"role": "hdri", "path": f"a/{name}", "url": f"{self.url}/{name}"}
        file |= {"sha256": hashlib.sha256(content).hexdigest(), **fields}
        entry = {"id": name, "license": license, "author": "The Makers", "source": "their site"}
        self.entries.append({**entry, "kind": "hdri", "provenance": "a test", "files": [file]})

    def add_archive(self, members, extract):
        wanted = [{"role": "model", "member": member, "path": path} for member, path in extract]
        self.add("car.zip", zipped(members), role="archive", extract=wanted)

    def files(self):
        found = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)) for path in found} - {"manifest.json"}


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = Site(tmp_path)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            if self.path not in site.served:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(site.served[self.path])))
            self.end_headers()
            self.wfile.write(site.served[self.path])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield site
        server.shutdown()


@pytest.fixture
def run(site, monkeypatch, capsys):
    def run(action, *ids):
        manifest = site.folder / "manifest.json"
        manifest.write_text(json.dumps({"format": 1, "entries": site.entries}))
        flags = [f"--assets={manifest}", f"--asset-cache={site.cache}"]
        monkeypatch.setattr("sys.argv", ["roadlens", "assets", action, *flags, *ids])
        return main(), "".join(capsys.readouterr())

    return run


def test_fetch_downloads_once_with_progress_and_verify_agrees(site, run):
    site.add("sky", SKY)
    site.add("other", b"other")
    status, text = run("verify", "sky")
    assert (status, "missing" in text) == (1, True)
    status, text = run("fetch", "sky")
    assert (status, "100%" in text) == (0, True)
    assert (site.cache / "a/sky").read_bytes() == SKY
    assert run("fetch")[0] == run("verify")[0] == 0
    assert site.asked == ["/sky", "/other"]


def test_a_damaged_file_is_found_and_fetched_again(site, run):
    site.add("sky", SKY)
    run("fetch")
    (site.cache / "a/sky").write_bytes(SKY[:-1])
    status, text = run("verify")
    assert (status, "'a/sky': its SHA-256 differs" in text) == (1, True)
    assert run("fetch")[0] == run("verify")[0] == 0


def test_a_failed_download_leaves_nothing_and_the_rest_go_on(site, run):
    for name in ("wrong", "absent", "good"):
        site.add(name, SKY)
    site.add("local", SKY, url=(site.cache / "a/good").as_uri())
    site.add("manual", SKY, url=None)
    site.served["/wrong"] = SKY[:1000]
    del site.served["/absent"]
    status, text = run("fetch")
    assert status == 1
    assert all(word in text for word in ("SHA-256", "404", "expected http", "no url", "1 of 5"))
    assert site.files() == {"cache/a/good"}


def test_only_the_named_members_are_extracted_and_to_the_manifests_paths(site, run):
    members = {"../../car.gltf": b"car", "../stray": b"stray", "skin.png": b"skin"}
    site.add_archive(members, [("../../car.gltf", "v/car.gltf"), ("skin.png", "v/t/skin.png")])
    assert run("fetch")[0] == 0
    assert site.files() == {"cache/a/car.zip", "cache/v/car.gltf", "cache/v/t/skin.png"}
    (site.cache / "v/car.gltf").write_bytes(b"cat")
    status, text = run("verify")
    assert (status, "v/car.gltf" in text) == (1, True)
    assert run("fetch")[0] == 0
    assert (site.cache / "v/car.gltf").read_bytes() == b"car"
    assert site.asked == ["/car.zip"]


def test_a_bad_archive_is_named(site, run):
    site.add_archive({"a": b"a"}, [("b", "b")])
    site.add("not.zip", b"text", role="archive", extract=[{"member": "a", "path": "c"}])
    status, text = run("fetch")
    assert (status, "no member 'b'" in text, "not a zip" in text) == (1, True, True)


@pytest.mark.parametrize("path", ["../out", "a/../../out", "", "{folder}/out"])
def test_a_path_that_leaves_the_cache_is_refused(site, run, path):
    site.add_archive({"a": b"a"}, [("a", path.format(folder=site.folder))])
    status, text = run("fetch")
    assert (status, "expected a relative" in text, site.files()) == (1, True, set())


def test_a_link_that_leaves_the_cache_is_refused(site, run):
    site.add("sky", SKY)
    (site.folder / "outside").mkdir()
    site.cache.mkdir()
    (site.cache / "a").symlink_to(site.folder / "outside")
    status, text = run("fetch")
    assert (status, "out of the cache" in text, site.files()) == (1, True, set())


def test_a_bad_manifest_or_id_gets_one_line(site, run):
    site.add("sky", SKY)
    assert "'skye'" in run("fetch", "skye")[1]
    site.add("odd", SKY, sha256="12")
    status, text = run("verify")
    assert (status, len(text.splitlines()), "'odd': sha256 is '12'" in text) == (1, 1, True)


def test_credits_lists_what_asks_for_attribution(site, run):
    site.add("sky", SKY)
    site.add("car", b"car", license="CC-BY-4.0")
    site.entries[1] |= {"title": "A\nCar", "changes": "Simplified"}
    line = '"A Car" by The Makers, their site, CC-BY-4.0. Changes: Simplified\n'
    assert run("credits") == (0, line)


def test_a_credits_file_gathers_each_line_once(tmp_path):
    car, bus = (rl.Credit(name, "", "Them", "there", "CC-BY-4.0", "") for name in ("car", "bus"))
    rl.write_credits(tmp_path, [])
    assert not any(tmp_path.iterdir())
    rl.write_credits(tmp_path, [car])
    rl.write_credits(tmp_path, [bus, car])
    lines = '"bus" by Them, there, CC-BY-4.0\n"car" by Them, there, CC-BY-4.0\n'
    assert (tmp_path / "CREDITS.txt").read_text() == lines
