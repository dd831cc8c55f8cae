"""Keeps a car in its lane on the demo town's ring road, from the semantic image alone."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

import roadlens as rl

STEPS, STEP_S, SPEED_MPS, HALF_LANE_M = 1000, 0.1, 8.0, 1.75
WIDTH, HEIGHT, CAMERA_X_M, CAMERA_Z_M = 256, 128, 2.0, 1.5
CAMERA = rl.Camera(
    rl.Transform(CAMERA_X_M, 0, CAMERA_Z_M), attach_to=1, image_size_x=WIDTH, image_size_y=HEIGHT
)
ROWS = np.arange(96, 124)  # On level ground, these see from 6 to 3 m before the camera.
ROW_M = CAMERA_Z_M * (WIDTH / 2) / (ROWS + 0.5 - HEIGHT / 2)


def curvature(tags: NDArray[np.uint8]) -> float:
    """Pure pursuit of the points half a lane left of the first line or kerb on the right."""
    edge_m = (tags[ROWS, WIDTH // 2 :] != rl.Tag.ROAD).argmax(axis=1) * ROW_M / (WIDTH / 2)
    seen = (edge_m > 0.5) & (edge_m < 3)  # Not a crosswalk, nor the mouth of a side street.
    right_m, ahead_m = edge_m[seen] - HALF_LANE_M, ROW_M[seen] + CAMERA_X_M
    return float(np.median(2 * right_m / (ahead_m**2 + right_m**2))) if seen.any() else 0.0


def main() -> int:
    with rl.launch() as client:
        town = client.load_map(rl.DEMO_TOWN)
        pose = town.waypoints([142, -34, 0]).transform()  # The ring's outer lane.
        pose.yaw += 4  # Something to correct.
        car, path = rl.Actor(1, "vehicle.audi.a2", pose, on_ground=True), []
        with client.stream(town, {"front": CAMERA}, "semantic") as stream:
            for frame in range(STEPS):
                result = stream.step(rl.Tick(frame, frame * STEP_S, [car]))
                tags = result["front"].semantic
                assert tags is not None
                pose.yaw += math.degrees(curvature(tags) * SPEED_MPS * STEP_S)
                pose.x += math.cos(math.radians(pose.yaw)) * SPEED_MPS * STEP_S
                pose.y += math.sin(math.radians(pose.yaw)) * SPEED_MPS * STEP_S
                path.append(result.acknowledgement.grounded[1].location)
        lanes = town.certified_waypoints(path)  # The judge; the driver never saw the map.
    worst_m = lanes["distance_upper"].max()
    print(f"Drove {STEPS * SPEED_MPS * STEP_S:.0f} m, within {worst_m:.2f} m of a lane centre.")
    print("Lanes used:", np.unique(lanes["lane_id"]))
    return 0 if worst_m < 0.5 else 1


if __name__ == "__main__":
    sys.exit(main())
