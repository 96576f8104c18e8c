"""From a batch to the terms of its loss, for a plain network and for a guided one."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gcasun.engines.torch_engine import has_fast_bfloat16
from gcasun.network.guided import Encoded, GuidedGCASUN, Outputs
from gcasun.network.unet import GCASUN
from gcasun.training import loss
from gcasun.training.recipe import Recipe
from gcasun.training.replay import Replay
from gcasun.training.samples import Sample
from gcasun.training.targets import Targets

Terms = dict[str, Tensor]
_WEIGHTS = {
    "density": 1.0, "boxes": 0.5, "small": 0.3, "error": 0.1, "kinds": 0.6, "masks": 0.1,
    "likeness": 0.4,
}  # fmt: skip


class PlainObjective(nn.Module):
    def __init__(self, network: GCASUN, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self._density_loss = loss.LOSSES[recipe.loss]
        self._stage: Callable[[Any], Any] = lambda stage: stage
        if recipe.compiled:
            self._stage = lambda stage: torch.compile(stage, dynamic=False)
        self._density = self._stage(network.forward)

    def forward(self, samples: Sample) -> Terms:
        batch = Sample(*(one.flatten(0, 1) for one in samples))
        with _mixed_precision(batch):
            density = self._density(_images(batch))
        target = Targets(batch).density(batch.masses[:, 0])
        finer = density.shape[1] // target.shape[1]  # the authors' head gives a cell to a pixel
        density = F.avg_pool2d(density, finer, divisor_override=1)
        return {"density": (self._density_loss(density, target) * batch.certain[:, 0]).mean()}


class GuidedObjective(PlainObjective):
    """Each window is encoded once and read twice: with no example, and with marks."""

    def __init__(self, network: GuidedGCASUN, recipe: Recipe) -> None:
        super().__init__(network, recipe)
        self._encode, self._relate, self._decode = map(
            self._stage, (network.encode, network.relate, network.decode)
        )
        self._tokens, self._project = network.prior.tokens, network.prior.project.forward
        self._matcher = network.matcher.forward
        self._replay = Replay(recipe.replays)
        self._fixed_shapes = recipe.compiled
        if recipe.compiled:  # the blocks are alike, so one compilation serves them all
            for block in network.prior.vit.blocks:
                block.compile(dynamic=False)

    def forward(self, samples: Sample) -> Terms:
        batch = Sample(*(one.flatten(0, 1) for one in samples))
        images = _images(batch)
        with _mixed_precision(batch):
            encoded, masks = self._encode(images)
            tokens = self._prior_tokens(images, batch.sources[:, 1] > 0).to(encoded.coarse.dtype)
        tokens, *rest = self._replay([tokens, *encoded, *batch])
        encoded, batch = Encoded(*rest[: len(encoded)]), Sample(*rest[len(encoded) :])
        if not self._fixed_shapes:
            batch = _without_padding(batch)
        with _mixed_precision(batch):
            level, prior = batch.sources[:, None, None].to(tokens.dtype).split(1, -1)
            encoded = encoded._replace(coarse=encoded.coarse * level)
            context = self._relate(encoded, self._project(tokens) * prior)
        queries = _queries(context.appearance, batch)
        with _mixed_precision(batch):
            questions = (0 * (queries if self._fixed_shapes else queries[:, :1]), queries)
            cues = [self._matcher(context.appearance, asked) for asked in questions]
            readings = [self._decode(context, *one) for one in zip(questions, cues, strict=True)]
        likeness = cues[1][..., 0].float().sigmoid()

        targets = Targets(batch)
        unasked, asked = (
            self._of_reading(outputs, targets, batch, index)
            for index, outputs in enumerate(readings)
        )
        terms = {name: (unasked[name] + asked[name]) / 2 for name in unasked}
        bodies = targets.bodies(batch.masses[:, 0])
        fresh = slice(len(images))
        terms["masks"] = (
            sum(loss.mask_loss(one, bodies[fresh]) for one in masks) * batch.certain[fresh, 0]
        ).mean()
        wanted = targets.bodies(batch.masses[:, 1])
        terms["likeness"] = (
            loss.likeness_loss(likeness, wanted, bodies) * batch.certain[:, 1]
        ).mean()
        return {name: _WEIGHTS[name] * term for name, term in terms.items()}

    def _prior_tokens(self, images: Tensor, needed: Tensor) -> Tensor:
        """Those that are not needed may be zeros."""
        if self._fixed_shapes:
            return self._tokens(images)
        needed[0] |= not needed.any()  # the prior takes no empty batch
        tokens = self._tokens(images[needed])
        return tokens.new_zeros(len(images), *tokens.shape[1:]).index_put((needed,), tokens)

    def _of_reading(self, outputs: Outputs, targets: Targets, batch: Sample, index: int) -> Terms:
        masses = batch.masses[:, index]
        target, boxed = targets.density(masses), masses * batch.boxed
        by_object = loss.object_loss(targets.by_object(outputs.density - target, masses), target)
        by_window = {
            "density": loss.tempered(self._density_loss(outputs.density, target) + by_object),
            "boxes": loss.box_loss(outputs.boxes, targets.boxes(masses), targets.density(boxed)),
            "small": loss.small_loss(outputs.small, targets.small(masses)),
            "error": loss.error_loss(outputs.error, outputs.density, target),
        }
        terms = {name: (one * batch.certain[:, index]).mean() for name, one in by_window.items()}
        features = _pooled(outputs.kinds, batch.probes)
        together = (one.unflatten(0, (-1, 2)).flatten(1, 2) for one in (features, batch.probe_ids))
        return terms | {"kinds": loss.kind_loss(*together).mean()}


def objective_for(network: GCASUN, recipe: Recipe) -> nn.Module:
    if isinstance(network, GuidedGCASUN):
        return GuidedObjective(network, recipe)
    return PlainObjective(network, recipe)


def _without_padding(batch: Sample) -> Sample:
    most = max(1, int(batch.masses.any(1).sum(1).max()))
    lists = {
        name: getattr(batch, name)[:, :most] for name in ("points", "sigmas", "boxes", "boxed")
    }
    marks = max(1, int(batch.notes.any(2).sum(1).max()))
    return batch._replace(
        masses=batch.masses[..., :most],
        marks=batch.marks[:, :, :marks],
        notes=batch.notes[:, :marks],
        **lists,
    )


def _images(batch: Sample) -> Tensor:
    return batch.pixels.permute(0, 3, 1, 2) / 255


def _mixed_precision(batch: Sample) -> torch.autocast:
    device = batch.pixels.device
    return torch.autocast(device.type, torch.bfloat16, has_fast_bfloat16(device))


def _queries(appearance: Tensor, batch: Sample) -> Tensor:
    own = torch.arange(len(appearance), device=appearance.device)
    marked = appearance[own ^ batch.marks_on_other]  # a sample's views are neighbours
    return torch.cat([_pooled(marked, batch.marks), batch.notes], -1)


def _pooled(maps: Tensor, footprints: Tensor) -> Tensor:
    across, down = footprints.unbind(1)
    weights = (down[..., None] * across[..., None, :]).flatten(2)
    return weights @ maps.flatten(1, 2).float()
