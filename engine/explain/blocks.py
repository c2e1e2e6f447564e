"""The block-by-block alignment and scores of a face under the GMM and HMM baselines."""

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
    """The face's LBP codes, which are the model's only input."""
    cells: tuple[Integers, Integers]
    """For each pixel row, the row of the nearest block. Then the same for each pixel column."""
    seen: Booleans
    """(rows, columns): true for the blocks that are observed."""
    path: Integers | None
    """(rows, columns, 2): each block's best main and embedded state, under the client model if there is one,
    else the world model. None for a model with one state.
    """
    ratios: Floats | None
    """(rows, columns): each observation's log-likelihood ratio, in the best state of either model."""


def explain_blocks(scorer: BlockScorer, face: FaceImage, client: BlockClient | None) -> BlockExplanation:
    """Align a face with the `client` model. Without a client, use the world model and give no ratios."""
    features, world, settings = scorer.extract(face), scorer.world, scorer.settings
    listed, ratios = scorer.unpacked(features), None
    path, world_logs = world.listed_alignment(listed, world.mixtures.means)
    if client is not None:
        path, client_logs = world.listed_alignment(listed, client.means)
        ratios = client_logs - world_logs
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
