import argparse
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from gcasun import CheckpointError, Counter
from gcasun.checkpoints.authors import METADATA, import_authors
from gcasun.checkpoints.locate import locate_weights
from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import Pipeline
from gcasun.counting.windows import Plan
from gcasun.engines.engine import Reading, Task
from gcasun.imaging.photo import Photo
from tests.authors_file import IMAGE, expected, state_dict
from tests.pictures import discs, encoded
from tests.servers import serving


def relative_l2(ours, name):
    return np.linalg.norm(60 * ours - expected(name)) / np.linalg.norm(expected(name))


def test_an_import_computes_what_the_authors_code_does(authors_checkpoint):
    counter = Counter.load(authors_checkpoint, device="cpu", precision="float32")
    plan = Plan.of(576, 384, 1, counter.metadata.preprocessing)
    tasks = [Task(IMAGE[:, x : x + 384].copy()) for x, _ in plan.corners]
    densities = [one.maps["density"] for one in counter.engine(tasks)]
    first, wide = densities[0], plan.stitch(dict(zip(plan.corners, densities, strict=True)))

    assert relative_l2(first[::7, ::7], "window") < 1e-4
    assert (
        relative_l2(np.stack([first[0], first[-1], first[:, 0], first[:, -1]]), "window_edge")
        < 1e-4
    )
    assert relative_l2(wide[::7, ::7], "wide") < 1e-4
    assert wide.sum() == pytest.approx(expected("wide_count"), rel=1e-4)


def test_an_import_is_served_with_the_authors_count_and_every_feature(authors_checkpoint):
    with serving("--weights", authors_checkpoint, "--device", "cpu", "--deadline-s", 110) as server:
        wide = server.post(
            encoded(Image.fromarray(IMAGE)),
            zoom=1,
            include="points,overlay",
            regions='{"top": [0, 0, 576, 100], "rest": [0, 100, 576, 384]}',
        ).json()
    assert wide["estimate"] == pytest.approx(expected("wide_count"), rel=1e-4)
    assert wide["model"].startswith("gcasun-authors@")
    assert len(wide["points"]) == wide["count"] > 0
    in_regions = sum(region["estimate"] for region in wide["regions"].values())
    assert in_regions == pytest.approx(wide["estimate"], rel=1e-5)


def test_a_training_snapshot_is_imported_too(tmp_path, gcasun):
    state = {f"module.{name}": tensor for name, tensor in state_dict(generated=False).items()}
    snapshot = {"model": state, "optimizer": {}, "epoch": 3, "args": argparse.Namespace(lr=1e-4)}
    torch.save(snapshot, tmp_path / "in.pth")
    assert gcasun("import-weights", tmp_path / "in.pth", "--out", tmp_path / "out")[0] == 0
    assert (tmp_path / "out").stat().st_size == pytest.approx(4 * (192.6e6 - 92.7e6), rel=0.01)
    (tmp_path / "out").unlink()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("swin_unet.norm_up.bias"), "norm_up.bias is missing"),
        (lambda state: state.update(stray=torch.zeros(1)), "stray does not belong"),
        (
            lambda state: state.update({"swin_unet.norm.bias": torch.zeros(3)}),
            r"norm.bias has shape \(3,\)",
        ),
    ],
)
def test_a_tensor_that_does_not_fit_is_named(tmp_path, change, message):
    state = state_dict(generated=False)
    change(state)
    torch.save(state, tmp_path / "in.pth")
    with pytest.raises(CheckpointError, match=message):
        import_authors(tmp_path / "in.pth", tmp_path / "out")


def test_code_in_a_pickle_is_not_run(tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    torch.save({"model": Touches()}, tmp_path / "in.pth")
    with pytest.raises(CheckpointError, match="could run code"):
        import_authors(tmp_path / "in.pth", tmp_path / "out")
    assert not (tmp_path / "touched").exists()


def test_the_download_survives_an_interruption_and_happens_once(tmp_path, monkeypatch):
    torch.save(state_dict(generated=False), tmp_path / "source")
    data, requests = (tmp_path / "source").read_bytes(), []

    class CutsOffOnce(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data if len(requests) > 1 else data[:1000])

    cache = tmp_path / "cache"
    with HTTPServer(("127.0.0.1", 0), CutsOffOnce) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{host.server_port}/gcasunet.pth"
        monkeypatch.setenv("GCASUN_AUTHORS_URL", url)
        monkeypatch.setenv("GCASUN_CACHE_DIR", str(cache))
        with pytest.raises(CheckpointError, match=f"Download {url} .* {cache}/gcasunet.pth"):
            locate_weights("authors")
        assert list(cache.iterdir()) == []
        converted = locate_weights("authors")
        assert locate_weights("authors") == converted
        host.shutdown()
    assert len(requests) == 2
    assert list(cache.iterdir()) == [converted]

    converted.unlink()
    (cache / "gcasunet.pth").write_bytes(data)  # as the message tells an offline user to
    assert locate_weights("authors").exists()
    converted.unlink()


@pytest.mark.parametrize(("count", "diameter", "zoomed"), [(40, 60, False), (2500, 12, True)])
def test_zoom_works_on_the_authors_sharp_densities(count, diameter, zoomed):
    def perfect(task):
        density = np.zeros((384, 384), np.float32)
        labels, found = ndimage.label(task.pixels[..., 0] > 170)
        centres = ndimage.center_of_mass(labels > 0, labels, range(1, found + 1))
        np.add.at(density, tuple(np.reshape(centres, (-1, 2)).astype(int).T), 1)
        return Reading({"density": ndimage.gaussian_filter(density, 1)})

    photo = Photo(discs(count, (1000, 1000), diameter)[0])
    pipeline = Pipeline(lambda tasks: list(map(perfect, tasks)), METADATA, "")
    result = pipeline.count(photo, CountOptions())
    assert (result.zoom > 1) == zoomed
    assert len(result.points) == pytest.approx(count, rel=0.1)
