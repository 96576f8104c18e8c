"""A network's starting weights, its optimisers and their schedule."""

import math
import re
import warnings
from collections import defaultdict

import timm
import torch
from timm.layers.pos_embed_rel import resize_rel_pos_bias_table
from torch.optim import AdamW, Optimizer

from gcasun.network.guided import GuidedGCASUN
from gcasun.network.presets import NetworkConfig, PriorConfig
from gcasun.network.prior import INPUT_PX
from gcasun.network.unet import GCASUN
from gcasun.training.muon import Muon
from gcasun.training.recipe import Optimiser


def _name_in_swin(name: str, levels: int) -> str | None:
    """What timm's Swin calls one of our parameters, if it has it."""
    match name.split("."):
        case ["embed", "patches", *rest]:
            return ".".join(["patch_embed", *rest])
        case ["encoder", level, "to_skip", "blocks", *rest]:
            return ".".join(["layers", level, "blocks", *rest])
        case ["encoder", level, "from_skip", *rest] if int(level) + 1 < levels:
            return ".".join(["layers", str(int(level) + 1), "downsample", *rest])
    return None


def load_pretrained_encoder(network: GCASUN, config: NetworkConfig) -> None:
    swin = timm.create_model(config.pretrained_encoder, pretrained=True).state_dict()
    for name, parameter in network.named_parameters():
        if theirs := _name_in_swin(name, len(network.encoder)):
            weights = swin[theirs]
            if weights.shape != parameter.shape:
                window = (config.attention_window,) * 2
                with warnings.catch_warnings(action="ignore"):  # timm's indexing style
                    weights = resize_rel_pos_bias_table(weights, window, parameter.shape)
            parameter.data.copy_(weights)


def load_pretrained_prior(network: GuidedGCASUN, config: PriorConfig) -> None:
    vit = timm.create_model(config.pretrained, pretrained=True, img_size=INPUT_PX)
    network.prior.vit.load_state_dict(vit.state_dict())


def build_optimisers(network: GCASUN, settings: Optimiser) -> list[Optimizer]:
    """Each group's `peak_rate` is its rate before the schedule. A rate of 0 freezes weights."""
    groups: dict[tuple[float, bool], list[torch.Tensor]] = defaultdict(list)
    orthogonalised = []
    slow_gcam = r"\.gcam\.linear\."
    if not settings.encoder_rate:
        taught = isinstance(network, GuidedGCASUN)
        slow_gcam = r"\.gcam\.(linear|widen|norm_out)\." if taught else r"\.gcam\."
    for name, parameter in network.named_parameters():
        matrix = parameter.ndim > 1 and not re.search("bias_table|_token|pos_embed", name)
        # GCAM writes into the pretrained stream, so its output moves as slowly as the encoder.
        # A frozen encoder takes with it all of GCAM that no loss on the mask reaches.
        if _name_in_swin(name, len(network.encoder)) or re.search(slow_gcam, name):
            groups[settings.encoder_rate, matrix].append(parameter)
        elif name.startswith("prior.vit."):
            groups[settings.prior_rate, matrix].append(parameter)
        elif settings.algorithm == "muon" and name.startswith("head.norm."):
            # Left to learn, its gains shrink until one step changes the density by a tenth.
            groups[0, matrix].append(parameter)
        elif settings.algorithm == "muon" and matrix:
            orthogonalised.append(parameter)
        else:
            groups[settings.rate, matrix].append(parameter)
    for (rate, _), parameters in groups.items():
        for frozen_or_not in parameters:
            frozen_or_not.requires_grad_(rate > 0)
    adamw_groups = [
        {"params": some, "peak_rate": rate, "weight_decay": settings.weight_decay if matrix else 0}
        for (rate, matrix), some in groups.items()
        if rate
    ]
    optimisers: list[Optimizer] = [AdamW(adamw_groups, betas=(0.9, 0.95), fused=True)]
    if orthogonalised:
        group = {"params": orthogonalised, "peak_rate": settings.rate}
        optimisers.append(Muon([group], settings.weight_decay))
    return optimisers


def rate_factor(settings: Optimiser, progress: float) -> float:
    """The share of the peak rate to use, when that share of the run is done."""
    if progress < settings.warm_up:
        return max(0.02, progress / settings.warm_up)
    since_warm_up = (progress - settings.warm_up) / (1 - settings.warm_up)
    cooling = min(1, (1 - progress) / settings.cool_down) if settings.cool_down else 1
    return cooling * math.exp(-settings.exponential_decay * since_warm_up)
