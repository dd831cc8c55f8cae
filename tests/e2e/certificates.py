"""Throwaway certificate authorities, made with the openssl command."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


def _make(stem, *options):
    certificate, key = stem.with_suffix(".crt"), stem.with_suffix(".key")
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-days", "2", "-subj", f"/CN={stem.name}"]
    command += ["-out", certificate, "-keyout", key, *options]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


@dataclass(frozen=True)
class Authority:
    ca: Path
    key: Path

    def issue(self, name):
        """The paths of a certificate and its key, for a server on loopback or for a client."""
        return _make(
            self.ca.with_name(name),
            *("-CA", self.ca, "-CAkey", self.key),
            *("-addext", "basicConstraints=CA:FALSE"),
            *("-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
        )


def make_authority(folder, name):
    return Authority(*_make(folder / name))
