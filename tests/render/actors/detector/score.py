"""Scores the detections in a folder against the renderer's boxes. See docs/actors.md."""

import argparse
import json
import math
from collections import Counter
from pathlib import Path

LOWEST_SCORE = 0.7
LOWEST_IOU = 0.5
LOWEST_HEIGHT_PX = 32
LOWEST_VISIBLE = 0.7
# The COCO labels of each class, and the recall that it must reach by day.
LABELS = {
    "vehicle": {"car", "truck", "bus", "motorcycle", "bicycle"},
    "person": {"person"},
    "traffic light": {"traffic light"},
}
RECALL_GOALS = {"vehicle": 0.85, "person": 0.7, "traffic light": 0.7}
PRECISION_GOAL = 0.7
ELIGIBLE_GOAL = 200


def area(x0, y0, x1, y1):
    return max(x1 - x0, 0) * max(y1 - y0, 0)


def iou(a, b):
    shared = area(*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:]))
    return shared / (area(*a) + area(*b) - shared)


def is_eligible(thing):
    _, top, _, bottom = thing["box"]
    return bottom - top >= LOWEST_HEIGHT_PX and thing["visible"] >= LOWEST_VISIBLE


def match(truth, found, name):
    """Pairs one frame's objects and detections of a class, one to one and surest first.

    Returns (outcome, object or detection): "hit", "miss" or "false". A detection that is paired
    with an ineligible object has no outcome.
    """
    free = [thing for thing in truth if thing["class"] == name]
    outcomes = []
    for detection in sorted(found, key=lambda each: -each["score"]):
        if detection["label"] not in LABELS[name] or detection["score"] < LOWEST_SCORE:
            continue
        overlaps = [iou(thing["box"], detection["box"]) for thing in free]
        if max(overlaps, default=0) < LOWEST_IOU:
            outcomes.append(("false", detection))
        elif is_eligible(thing := free.pop(overlaps.index(max(overlaps)))):
            outcomes.append(("hit", thing))
    return outcomes + [("miss", thing) for thing in free if is_eligible(thing)]


def share(part, whole):
    return part / whole if whole else math.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    frames = [
        [json.loads(image.with_suffix(f".{kind}.json").read_text()) for kind in ("truth", "found")]
        for image in sorted(folder.glob("*.png"))
    ]
    print(f"{len(frames)} frames\n{'class':<14} eligible  recall  precision  daytime goals")
    all_met = True
    for name, goal in RECALL_GOALS.items():
        counts = Counter(outcome for frame in frames for outcome, _ in match(*frame, name))
        eligible = counts["hit"] + counts["miss"]
        recall = share(counts["hit"], eligible)
        precision = share(counts["hit"], counts["hit"] + counts["false"])
        met = eligible >= ELIGIBLE_GOAL and recall >= goal and precision >= PRECISION_GOAL
        all_met &= met
        verdict = "met" if met else "not met"
        print(f"{name:<14} {eligible:8} {recall:7.3f} {precision:10.3f}  {verdict}")
    return 0 if all_met else 1


if __name__ == "__main__":
    raise SystemExit(main())
