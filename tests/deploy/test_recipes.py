"""The Dockerfile, the Compose file and the Kubernetes manifests, as far as files can show."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from tests.e2e.scenes import ROOT
from tests.e2e.served import PROGRAM, Served, health, run

DEPLOY = ROOT / "deploy"
KUBERNETES_VERSIONS = ["1.32", "1.37"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def manifests(name):
    return list(yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text()))


def validate(resources):
    assert resources
    for version in KUBERNETES_VERSIONS:
        for resource in resources:
            kubernetes_validate.validate(resource, version, strict=True)


@pytest.fixture(scope="module")
def deploy(tmp_path_factory):
    """A copy of deploy/ with fresh secrets."""
    copy = tmp_path_factory.mktemp("project") / "deploy"
    shutil.copytree(DEPLOY, copy, ignore=shutil.ignore_patterns("secrets"))
    output(copy / "make-secrets.sh")
    return copy


def test_the_dockerfile_passes_hadolint():
    assert output("hadolint", "--failure-threshold=style", DEPLOY / "Dockerfile") == ""


def test_the_runtime_packages_are_those_of_the_libraries_that_the_programs_load():
    folder = Path(PROGRAM).parent
    headers = output("readelf", "-d", folder / "roadlens-server", folder / "roadlens-drive")
    needed = {*re.findall(r"NEEDED.*\[(.+)\]", headers)}

    def files(*packages):
        return {Path(line).name for line in output("dpkg", "--listfiles", *packages).splitlines()}

    listed = re.findall(r"^\w\S+", (DEPLOY / "runtime-packages.txt").read_text(), re.MULTILINE)
    assert not needed - files(*listed, "libc6", "libgcc-s1", "libstdc++6")
    assert not [package for package in listed if not files(package) & needed]


@pytest.mark.parametrize("name", sorted(path.name for path in DEPLOY.glob("kubernetes/*.yaml")))
def test_a_manifest_fits_its_schemas(name):
    validate(manifests(name))


def test_the_schemas_catch_a_misspelt_field():
    deployment = manifests("server.yaml")[0]
    deployment["spec"]["template"]["spec"]["containers"][0]["livenessProbe"]["grcp"] = {}
    with pytest.raises(kubernetes_validate.ValidationError):
        validate([deployment])


def test_the_server_starts_as_its_pod_would_and_answers_the_pods_probes(deploy):
    (container,) = manifests("server.yaml")[0]["spec"]["template"]["spec"]["containers"]
    entrypoint = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "").split("ENTRYPOINT")[-1]
    flags = json.loads(entrypoint)[1:]
    arguments = [re.sub("/secrets/[a-z]+", f"{deploy}/secrets", each) for each in container["args"]]
    on_loopback = [re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", each) for each in flags]
    with Served(*on_loopback, *arguments) as server:
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            probe = container[kind]["grpc"]
            assert f"--health_listen=0.0.0.0:{probe['port']}" in flags
            assert health(server.health_address, probe["service"]) == "SERVING"
    # The missing map stops it after the check of its address, and before it listens.
    assert "--preload" in run("--listen=0.0.0.0:0", *arguments, "--preload=/absent").stderr


def test_secrets_are_private_and_never_replaced(deploy):
    token = (deploy / "secrets/token").read_text()
    assert subprocess.run([deploy / "make-secrets.sh"], capture_output=True).returncode != 0
    assert (deploy / "secrets/token").read_text() == token
    assert (deploy / "secrets").stat().st_mode & 0o077 == 0


@needs("kubectl")
def test_kustomize_gives_valid_resources_that_name_its_secrets(deploy):
    text = output("kubectl", "kustomize", deploy)
    resources = list(yaml.safe_load_all(text))
    validate(resources)
    secrets = {each["metadata"]["name"] for each in resources if each["kind"] == "Secret"}
    assert {*re.findall(r"secretName: (\S+)", text)} == secrets and len(secrets) == 2


@needs("docker-compose")
def test_compose_accepts_its_file_and_publishes_only_on_loopback(deploy):
    config = yaml.safe_load(output("docker-compose", "-f", deploy / "compose.yaml", "config"))
    ports = [port for each in config["services"].values() for port in each.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"]
    assert all(Path(each["file"]).exists() for each in config["secrets"].values())
