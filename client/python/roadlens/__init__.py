"""Cameras and certified lane queries for driving simulators, without a GPU.

Start with `launch` or `connect`. Everything is in CARLA's frame: x forward, y right, z up, in
metres and degrees.
"""

from roadlens.camera import Camera, Output
from roadlens.client import Client, connect, launch
from roadlens.credits import Credit, write_credits
from roadlens.edits import Material, MaterialInfo, OverrideStats, Texture, UvTransform
from roadlens.errors import Error
from roadlens.labels import Box, Label, Tag
from roadlens.programs import DEMO_TOWN
from roadlens.road_map import Junction, LaneTotal, Map, Repair, Signal
from roadlens.shot import Shot
from roadlens.stream import Stream, TickResult
from roadlens.tick import Acknowledgement, Actor, Light, Tick, Weather
from roadlens.transform import Transform, mirror
from roadlens.waypoints import Waypoints
from roadlens.world import World

__all__ = [
    "DEMO_TOWN",
    "Acknowledgement",
    "Actor",
    "Box",
    "Camera",
    "Client",
    "Credit",
    "Error",
    "Junction",
    "Label",
    "LaneTotal",
    "Light",
    "Map",
    "Material",
    "MaterialInfo",
    "Output",
    "OverrideStats",
    "Repair",
    "Shot",
    "Signal",
    "Stream",
    "Tag",
    "Texture",
    "Tick",
    "TickResult",
    "Transform",
    "UvTransform",
    "Waypoints",
    "Weather",
    "World",
    "connect",
    "launch",
    "mirror",
    "write_credits",
]
