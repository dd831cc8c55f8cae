"""Runs DETR on the frames of a folder that it has not seen yet. See docs/actors.md."""

import argparse
import json
from pathlib import Path

import torch
from PIL import Image
from transformers import DetrForObjectDetection, DetrImageProcessor

MODEL = "facebook/detr-resnet-50"
LOWEST_KEPT_SCORE = 0.3


def detect(model, processor, image):
    inputs = processor(images=image, return_tensors="pt")
    with torch.inference_mode():
        outputs = model(**inputs)
    (found,) = processor.post_process_object_detection(
        outputs, threshold=LOWEST_KEPT_SCORE, target_sizes=[(image.height, image.width)]
    )
    columns = (found[name].tolist() for name in ("labels", "scores", "boxes"))
    return [
        {"label": model.config.id2label[label], "score": score, "box": box}
        for label, score, box in zip(*columns, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, help="stop after this many frames")
    args = parser.parse_args()

    frames = sorted(args.folder.glob("*.png"))
    waiting = [frame for frame in frames if not frame.with_suffix(".found.json").exists()]
    processor = DetrImageProcessor.from_pretrained(MODEL)
    model = DetrForObjectDetection.from_pretrained(MODEL).eval()
    model.to(memory_format=torch.channels_last)  # Faster on a CPU.
    for frame in waiting[: args.limit]:
        found = detect(model, processor, Image.open(frame))
        frame.with_suffix(".found.json").write_text(json.dumps(found))
        print(frame.name, len(found), flush=True)


if __name__ == "__main__":
    main()
