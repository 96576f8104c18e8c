"""Sorts objects into kinds by their features, (objects, channels)."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from gcasun.counting.shapes import MAX_KINDS
from gcasun.network.queries import SAME_KIND_DISTANCE

Features = NDArray[np.float32]
_MOST_CLUSTERED = 600  # linking takes the square of this; the rest join the nearest kind
_LEAST_KIND_SHARE = 0.03  # of the objects: a smaller cluster is a few odd views of another kind
_LEAST_GAP = 5  # deviations from one kind to the next: an even spread, cut in two, gives 3.5
_EXAMPLE_WEIGHT = 3  # in objects: it keeps a kind that is absent from drifting on to another
_ROUNDS = 3


def by_examples(objects: Features, examples: Features, kinds: NDArray[np.intp]) -> NDArray[np.intp]:
    """`kinds` is that of each example. A kind starts at its examples, and moves to its members."""
    chosen = kinds[cdist(objects, examples).argmin(1)]
    for _ in range(_ROUNDS):
        members = np.concatenate([objects, examples.repeat(_EXAMPLE_WEIGHT, 0)])
        means = _means(members, np.concatenate([chosen, kinds.repeat(_EXAMPLE_WEIGHT)]))
        # The examples themselves stay in the running, so a marked object keeps its kind.
        nearest = cdist(objects, np.concatenate([examples, means])).argmin(1)
        chosen = np.concatenate([kinds, np.unique(kinds)])[nearest]
    return np.asarray(chosen, np.intp)


def by_likeness(objects: Features) -> NDArray[np.intp]:
    """Kinds numbered from the commonest, which is 0."""
    if len(objects) < 2:
        return np.zeros(len(objects), np.intp)
    some = objects[:: -(-len(objects) // _MOST_CLUSTERED)]
    tree = hierarchy.linkage(some, "average")
    clusters = hierarchy.fcluster(tree, SAME_KIND_DISTANCE, "distance") - 1
    sizes = np.bincount(clusters)
    largest = np.argsort(-sizes, kind="stable")[:MAX_KINDS]
    kept = largest[sizes[largest] >= min(_LEAST_KIND_SHARE * len(some), int(sizes.max()))]
    some, clusters = some[np.isin(clusters, kept)], clusters[np.isin(clusters, kept)]
    kinds = _without_shades(some, clusters)[np.unique(clusters, return_index=True)[1]]
    chosen = kinds[cdist(objects, _means(some, clusters)).argmin(1)]
    return np.asarray(np.argsort(np.argsort(-np.bincount(chosen), kind="stable"))[chosen], np.intp)


def _without_shades(objects: Features, kinds: NDArray[np.intp]) -> NDArray[np.intp]:
    """Joins kinds that shade into each other, as the near and the far ends of one heap do."""
    while True:
        kinds = np.unique(kinds, return_inverse=True)[1]
        means, sizes = _means(objects, kinds), np.bincount(kinds)
        offsets = objects - means[kinds]
        scatters = np.array(
            [offsets[kinds == k].T @ offsets[kinds == k] for k in range(len(means))]
        )
        ones, others = np.triu_indices(len(means), 1)
        steps = means[ones] - means[others]
        along = np.einsum("pi,pij,pj->p", steps, scatters[ones] + scatters[others], steps)
        deviations = np.sqrt(along.clip(1e-12) / (sizes[ones] + sizes[others] - 2).clip(1))
        gaps = (steps**2).sum(1) / deviations
        if gaps.min(initial=np.inf) >= _LEAST_GAP:
            return kinds
        kinds[kinds == others[gaps.argmin()]] = ones[gaps.argmin()]


def _means(features: Features, groups: NDArray[np.intp]) -> Features:
    return np.array([features[groups == group].mean(0) for group in np.unique(groups)])
