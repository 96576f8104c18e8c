"""Cuts objects out of labelled photos with SAM 2.1, as material for drawn scenes.

pip install transformers
python -m tools.cut_out DATA/train DATA/synthesis/cutouts

The masks are model-labelled. Each set becomes a collection, and each photo's objects one kind.
"""

import argparse
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageFilter
from transformers import Sam2Model, Sam2Processor

from gcasun.engines.torch_engine import has_fast_bfloat16
from gcasun.labels.labelled import Labelled
from gcasun.labels.readers import read_labels

MODEL = "facebook/sam2.1-hiera-tiny"
SMALLEST_PX = 26  # a smaller cut-out is a blur once it is enlarged
MOST_OBJECTS = 8
LEAST_QUALITY = 0.85  # SAM's own estimate of its mask's IoU
LEAST_FILL = 0.3  # of the box; less is mostly a part, or what shows of a buried object


def clearest_boxes(one: Labelled, size: tuple[int, int]) -> np.ndarray:
    """Those that the frame does not cut, and that the other boxes cover least."""
    low, high = one.boxes[:, :2], one.boxes[:, 2:]
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
    covered = shared.sum(1) / shared.diagonal() - 1
    whole = (low > 2).all(1) & (high < np.array(size) - 2).all(1)
    usable = np.flatnonzero(whole & (shared.diagonal() >= SMALLEST_PX**2))
    return one.boxes[usable[np.argsort(covered[usable])[:MOST_OBJECTS]]]


def cut_outs(model, processor, photo: Image.Image, boxes: np.ndarray) -> Iterator[Image.Image]:
    inputs = processor(images=photo, input_boxes=[boxes.tolist()], return_tensors="pt")
    with torch.inference_mode(), torch.autocast("cpu", enabled=has_fast_bfloat16(model.device)):
        answer = model(**inputs, multimask_output=False)
    [masks] = processor.post_process_masks(answer.pred_masks.float(), inputs["original_sizes"])
    for mask, quality, box in zip(masks, answer.iou_scores[0], boxes, strict=True):
        alpha = Image.fromarray(mask[0].numpy().astype(np.uint8) * 255).crop(box.round().tolist())
        if quality.item() >= LEAST_QUALITY and np.mean(alpha) / 255 >= LEAST_FILL:
            piece = photo.crop(box.round().tolist())
            piece.putalpha(alpha.filter(ImageFilter.GaussianBlur(0.5)))
            piece = piece.crop(alpha.getbbox())
            piece.thumbnail((128, 128))
            yield piece


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--most", type=int, default=24, help="photos of each set")
    parser.add_argument("--skip", nargs="*", default=[], help="sets to leave out")
    asked = parser.parse_args()
    model = Sam2Model.from_pretrained(MODEL, use_kernels=False)
    processor = Sam2Processor.from_pretrained(MODEL)
    images = read_labels(asked.photos).for_training()
    random.Random(0).shuffle(images)
    sets = defaultdict(list)
    for one in images:
        if one.boxes is not None and one.kind not in asked.skip:
            sets[one.kind].append(one)
    # The sets take turns, so that a run cut short has some of each.
    turns = itertools.zip_longest(*(ones[: asked.most] for ones in sets.values()))
    for one in filter(None, itertools.chain.from_iterable(turns)):
        photo = Image.open(one.path).convert("RGB")
        boxes = clearest_boxes(one, photo.size)
        pieces = list(cut_outs(model, processor, photo, boxes)) if len(boxes) >= 3 else []
        if len(pieces) >= 3:
            folder = asked.out / f"photo_{one.kind}" / one.path.stem[:40]
            folder.mkdir(parents=True, exist_ok=True)
            for number, piece in enumerate(pieces):
                piece.save(folder / f"{number}.webp", quality=85)


if __name__ == "__main__":
    main()
