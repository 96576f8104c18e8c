"""The weights that a run starts from."""

from gcasun.checkpoints.format import Checkpoint
from gcasun.checkpoints.metadata import Metadata, Preprocessing
from gcasun.network.builder import build_network
from gcasun.network.guided import GuidedGCASUN
from gcasun.network.presets import NetworkConfig
from gcasun.network.queries import APPEARANCE_PX
from gcasun.network.unet import GCASUN
from gcasun.training.optimisation import load_pretrained_encoder, load_pretrained_prior
from gcasun.training.recipe import Recipe

_GUIDED = Preprocessing(
    max_squeeze=1.8,  # 16:9 in one window, so that no seam cuts a large object
    side_multiple_px=APPEARANCE_PX,
)


def starting_point(recipe: Recipe, weights: Checkpoint | None) -> tuple[GCASUN, Metadata]:
    """A checkpoint's network takes the place of the recipe's, unless it can grow into it."""
    config = recipe.network
    if weights and not _grows_into(weights.metadata.network, config):
        return weights.network, weights.metadata
    network = build_network(config)
    if weights:
        network.load_state_dict(weights.network.state_dict(), strict=False)
    elif recipe.pretrained:
        load_pretrained_encoder(network, config)
    if not (isinstance(network, GuidedGCASUN) and config.prior):
        return network, Metadata(network=config)
    if recipe.pretrained:
        load_pretrained_prior(network, config.prior)
    history = weights.metadata.training if weights else ()
    return network, Metadata(network=config, preprocessing=_GUIDED, training=history)


def _grows_into(plain: NetworkConfig, wanted: NetworkConfig) -> bool:
    grown = plain.model_copy(update={"preset": wanted.preset, "prior": wanted.prior})
    return wanted.guided and not plain.guided and grown == wanted
