"""The inference of BNFace's Bayesian network on one face, and each feature's share of a claim's score."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np

from engine.arrays import Booleans, Floats, Integers, Pixels
from engine.models.ubm.bayesian_network import FEATURES, NODES, feature_shares
from engine.systems.baselines.bnface import (
    BNFaceScorer,
    NetworkClient,
    NetworkFeatures,
    locate_features,
    observe,
)
from engine.systems.baselines.lbp_faces import code_picture
from engine.vision.face import FaceImage
from engine.vision.features.dct import inverse_dct

_CONTEXT = 0.25  # pupil distances of the face that are shown beyond the blocks


@dataclass(frozen=True, eq=False)
class NetworkExplanation:
    features: Floats
    """The face's feature vector, with the hidden features marked as unobserved, ready to be scored."""
    picture: Pixels
    """The registered face, in grey."""
    boxes: Integers
    """(6, 4): the left, top, width and height of each feature's unshifted block in `picture`."""
    seen: Booleans
    """(6,): false for a feature that is hidden, masked or out of the frame."""
    blocks: Pixels
    """(6, side, side): each unshifted block, reconstructed from its DCT coefficients."""
    implied: Pixels
    """(6, side, side): the blocks that the network expects, given the observed features."""
    posteriors: Mapping[str, Floats]
    """Each hidden node's posterior for the unshifted blocks, under the client, or else the world."""
    shares: Floats | None
    """(6,): each feature's part of the raw log-likelihood ratio."""


def explain_network(
    scorer: BNFaceScorer, face: FaceImage, client: NetworkClient | None, hidden: Set[int]
) -> NetworkExplanation:
    """`hidden` holds the indices of features to marginalise out. Without a client, there are no shares."""
    located, side = locate_features(face, scorer.settings, _CONTEXT), scorer.settings.block
    seen = located.seen & [feature not in hidden for feature in range(len(FEATURES))]
    x, network = observe(located, scorer.settings), scorer.world if client is None else client.network
    beliefs = network.infer(x[:1], seen)
    return NetworkExplanation(
        features=scorer.layout.pack(NetworkFeatures(x, seen)),
        picture=located.picture,
        boxes=np.column_stack([located.corners, np.full_like(located.corners, side)]),
        seen=seen,
        blocks=code_picture(inverse_dct(x[0], side)),
        implied=code_picture(inverse_dct(network.expected_features(beliefs)[0], side)),
        posteriors={node: beliefs.marginal(node)[0] for node in NODES},
        shares=None if client is None else feature_shares(network, scorer.world, x, seen),
    )
