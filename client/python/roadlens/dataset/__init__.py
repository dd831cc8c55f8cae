"""Datasets on disk: the rig file, the writer and the reader. docs/datasets.md has the format."""

from roadlens.dataset.folder import FORMAT_VERSION, require_empty
from roadlens.dataset.reader import Sample, read
from roadlens.dataset.recorder import Recorder, salvage
from roadlens.dataset.rig import Rig, read_rig

__all__ = [
    "FORMAT_VERSION",
    "Recorder",
    "Rig",
    "Sample",
    "read",
    "read_rig",
    "require_empty",
    "salvage",
]
