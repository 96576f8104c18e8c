"""Converts a checkpoint's stages to OpenVINO's form: `python -m THIS CHECKPOINT ZIP`.

It runs as a process of its own, since torch would stay in the memory of one that goes on to count.
"""

import sys
import zipfile
from pathlib import Path

import torch

from gcasun.checkpoints.format import load_checkpoint
from gcasun.engines.graph_cache import BAD_CHECKPOINT
from gcasun.engines.rewrites import with_cheaper_upsampling
from gcasun.engines.runtime import openvino
from gcasun.engines.stages import example_inputs, stages_of
from gcasun.errors import CheckpointError


def convert(checkpoint: Path, out: Path) -> None:
    """Writes STAGE.xml and STAGE.bin for each stage into a zip file, for its checksums."""
    stages = stages_of(with_cheaper_upsampling(load_checkpoint(checkpoint).network))
    with zipfile.ZipFile(out, "w") as archive:
        for name, inputs in example_inputs(stages).items():
            with torch.no_grad():
                program = torch.export.export(stages[name], tuple(inputs))
            model = openvino.convert_model(program, input=[list(one.shape) for one in inputs])
            structure = out.with_name(f"{name}.xml")
            openvino.save_model(model, structure, compress_to_fp16=False)
            for part in (structure, structure.with_suffix(".bin")):
                archive.write(part, part.name)


if __name__ == "__main__":
    try:
        convert(*map(Path, sys.argv[1:]))
    except CheckpointError as error:
        print(error)
        sys.exit(BAD_CHECKPOINT)
