"""A running CARLA world as roadlens ticks. It needs the extra `roadlens[carla]`."""

from roadlens.carla.mirror import Mirror, connect

__all__ = ["Mirror", "connect"]
