"""The network as ONNX, for other runtimes."""

import logging
import os
import warnings
from pathlib import Path

import numpy as np
import torch

from gcasun.atomic import write_atomically
from gcasun.checkpoints.format import Checkpoint
from gcasun.engines.stages import OnBytes
from gcasun.errors import InferenceError
from gcasun.network.presets import WINDOW_PX

# It reads this as it is imported. Its own switch comes too late for the first report.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

_TOLERANCE = 1e-3


def export_onnx(checkpoint: Checkpoint, out: Path) -> float:
    """Writes the file only if it agrees with torch, and returns its relative L2 error."""
    network = OnBytes(checkpoint.network)
    blocks = np.random.default_rng(0).integers(0, 256, (3, WINDOW_PX // 16, WINDOW_PX // 16, 3))
    windows = blocks.astype(np.uint8).repeat(16, 1).repeat(16, 2)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        expected = network(torch.from_numpy(windows))[0].numpy()
        program = torch.onnx.export(
            network,
            (torch.from_numpy(windows[:2]),),  # checking at another size proves the batch dynamic
            input_names=["windows"],
            output_names=["density"],
            dynamic_shapes=[{0: "batch"}],
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props["gcasun"] = checkpoint.metadata.model_dump_json()
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    data = program.model_proto.SerializeToString()
    [density] = onnxruntime.InferenceSession(data).run(None, {"windows": windows})
    error = float(np.linalg.norm(density - expected) / np.linalg.norm(expected))
    if not error < _TOLERANCE:
        raise InferenceError(
            f"The export differs from torch by {error:.1e}, so it was not written."
        )
    write_atomically(out, data)
    return error
