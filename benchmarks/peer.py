"""What a user would otherwise write: LitServe, batching, eager float32 torch and Pillow.

python -m benchmarks.peer PORT WORKERS

It has the same checkpoint, windows and response as `gcasun-serve`, at zoom 1. It runs the whole
network, so it always computes the prior, and it neither finds the objects nor gives a range.
"""

import base64
import io
import sys

import litserve
import numpy as np
import torch
from fastapi import Request
from PIL import Image, ImageOps

from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.counting.windows import Plan
from gcasun.engines.devices import usable_cores
from gcasun.engines.stages import OnBytes

_ON_GPU = torch.cuda.is_available()


class Peer(litserve.LitAPI):
    def __init__(self, threads: int) -> None:
        super().__init__(
            max_batch_size=32 if _ON_GPU else 4, batch_timeout=0.002, api_path="/count"
        )
        self._threads = threads

    def setup(self, device):
        torch.set_num_threads(self._threads)
        self._checkpoint = load_checkpoint(locate_weights(None))
        self._network = OnBytes(self._checkpoint.network).to(device)

    def decode_request(self, request: Request):
        image = ImageOps.exif_transpose(Image.open(request["file"].file)).convert("RGB")
        plan = Plan.of(*image.size, 1, self._checkpoint.metadata.preprocessing)
        pixels = np.asarray(image.resize((plan.width, plan.height)))
        return (
            image.size,
            plan,
            np.stack([pixels[y : y + 384, x : x + 384] for x, y in plan.corners]),
        )

    def batch(self, inputs):
        return inputs

    def predict(self, inputs):
        windows = torch.from_numpy(np.concatenate([windows for _, _, windows in inputs]))
        with torch.inference_mode():
            densities = self._network(windows.to(self.device))[0].cpu()
        parts = densities.split([len(windows) for _, _, windows in inputs])
        return [
            (size, plan.stitch(dict(zip(plan.corners, part.numpy(), strict=True))))
            for (size, plan, _), part in zip(inputs, parts, strict=True)
        ]

    def encode_response(self, output):
        (width, height), density = output
        estimate, scale, png = float(density.sum()), float(density.max()) / 65535, io.BytesIO()
        Image.fromarray((density / scale).round().astype(np.uint16)).save(png, "png")
        return {
            "count": round(estimate),
            "estimate": estimate,
            "image": {"width": width, "height": height},
            "density_map": {
                "width": density.shape[1],
                "height": density.shape[0],
                "scale": scale,
                "png": base64.b64encode(png.getvalue()).decode(),
            },
            "zoom": 1,
            "warnings": [],
            "model": self._checkpoint.model_id,
        }


if __name__ == "__main__":
    port, workers = map(int, sys.argv[1:])
    peer = Peer(max(1, usable_cores() // workers))
    server = litserve.LitServer(peer, devices=1, workers_per_device=workers, timeout=120)
    fronts = workers if _ON_GPU else 1  # on a CPU, more would only take cores from the network
    server.run(
        "127.0.0.1", port, num_api_servers=fronts, generate_client_file=False, log_level="error"
    )
