"""Made-up weights and a made-up image, for which the authors' outputs are known."""

import csv
import zlib
from pathlib import Path

import numpy as np
import torch

DATA = Path(__file__).parent / "data"
IMAGE = (
    np.random.RandomState(0).randint(0, 256, (48, 72, 3)).astype(np.uint8).repeat(8, 0).repeat(8, 1)
)


def expected(name):
    with np.load(DATA / "authors_expected.npz") as arrays:
        return arrays[name]


def state_dict(generated=True):
    """Tensors that are not generated are zeros that take no room in a file."""
    tensors = {}
    for row in csv.DictReader(
        (DATA / "authors_tensors.tsv").read_text().splitlines(), delimiter="\t"
    ):
        name, shape = row["name"], [int(n) for n in row["shape"].split("x")]
        if not generated or row["kind"] == "buffer" or "spatial_gate.proj_back" in name:
            tensors[name] = torch.zeros(1).expand(shape)
            continue
        noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        if name.endswith("bias_table"):
            noise *= 0.5
        elif len(shape) > 1:
            noise /= np.sqrt(np.prod(shape[1:]))
        else:
            noise = 0.1 * noise + name.endswith("weight")
        tensors[name] = torch.from_numpy(noise.astype(np.float32))
    return tensors
