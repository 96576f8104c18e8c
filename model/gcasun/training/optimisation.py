"""A network's starting weights, its optimisers and their schedule."""

import math
import warnings
from collections import defaultdict

import timm
import torch
from timm.layers.pos_embed_rel import resize_rel_pos_bias_table
from torch.optim import AdamW, Optimizer

from gcasun.network.presets import NetworkConfig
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


def build_optimisers(network: GCASUN, settings: Optimiser) -> list[Optimizer]:
    """Each group's `peak_rate` is its rate before the schedule."""
    groups: dict[tuple[bool, bool], list[torch.Tensor]] = defaultdict(list)
    orthogonalised = []
    for name, parameter in network.named_parameters():
        pretrained = _name_in_swin(name, len(network.encoder)) is not None
        matrix = parameter.ndim > 1 and "bias_table" not in name
        # GCAM writes into the pretrained stream, so its output moves as slowly as the encoder.
        slow = pretrained or ".gcam.linear." in name
        if settings.algorithm == "muon" and matrix and parameter.ndim == 2 and not slow:
            orthogonalised.append(parameter)
        else:
            groups[slow, matrix].append(parameter)
    adamw_groups = [
        {
            "params": parameters,
            "peak_rate": settings.encoder_rate if slow else settings.rate,
            "weight_decay": settings.weight_decay if matrix else 0,
        }
        for (slow, matrix), parameters in groups.items()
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
