"""What the GMM and the HMMs make of one face's blocks, and of a claim that is made with it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Booleans, Floats, Integers, Pixels
from engine.systems.baselines.block_models import BLOCK, LAYOUT, BlockClient, BlockScorer, P2DHMMSettings
from engine.systems.baselines.lbp_faces import code_picture
from engine.vision.face import FaceImage
from engine.vision.registration import PORTRAIT, register


@dataclass(frozen=True, eq=False)
class BlockExplanation:
    picture: Pixels
    """The registered face, in grey."""
    codes: Pixels
    """Its LBP codes, which are all that the model sees."""
    cells: tuple[Integers, Integers]
    """For each row of pixels, then each column, the row or column of the observation centred nearest."""
    seen: Booleans
    """(rows, columns)"""
    path: Integers | None
    """(rows, columns, 2): the best main and embedded state, under the client's model or else the world's.

    None where the model has no order."""
    ratios: Floats | None
    """(rows, columns): each observation's log-likelihood ratio, in the best state of either model."""


def explain_blocks(scorer: BlockScorer, face: FaceImage, client: BlockClient | None) -> BlockExplanation:
    """Without a client, nobody is claimed."""
    features, world, settings = scorer.extract(face), scorer.world, scorer.settings
    listed, ratios = scorer.unpacked(features), None
    path, logs = world.listed_alignment(listed, world.mixtures.means)
    if client is not None:
        path, own = world.listed_alignment(listed, client.means)
        ratios = own - logs
    tops, lefts = scorer.corners(settings)
    embedded = settings.embedded if isinstance(settings, P2DHMMSettings) else 1
    return BlockExplanation(
        picture=register(face, PORTRAIT, grey=True),
        codes=code_picture(LAYOUT.unpack(features).codes),
        cells=(_nearest(tops, PORTRAIT.height), _nearest(lefts[: path.shape[1]], PORTRAIT.width)),
        seen=listed.seen,
        path=np.dstack(np.divmod(path, embedded)) if world.topology.state_count > 1 else None,
        ratios=ratios,
    )


def _nearest(starts: Integers, length: int) -> Integers:
    """For each pixel along a side, the block whose centre is nearest."""
    return np.abs(np.arange(length)[:, None] - starts - (BLOCK - 1) / 2).argmin(axis=1)
