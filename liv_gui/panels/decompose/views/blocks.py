"""Pictures for the GMM and the HMMs: the best path of states, and each block's log ratio for a claim."""

import cv2
import numpy as np

from engine.arrays import Floats, Integers
from engine.explain.blocks import BlockExplanation
from engine.explain.decomposition import picture_pixels
from liv_gui.panels.decompose.scales import Diverging, round_limit
from liv_gui.panels.decompose.sheet import SheetPicture, picture, scaled

CODES_TIP = "All that the model sees: for each pixel, a code for which of its eight neighbours are brighter."
_ENLARGEMENT = 5
# Okabe and Ito's colours, one for each embedded state in turn.
_TINTS = np.array([(86, 180, 233), (230, 159, 0), (0, 190, 140), (204, 121, 167)], np.float32) / 255


def block_pictures(explained: BlockExplanation) -> list[SheetPicture]:
    """The probe's LBP codes, its best path of states (for an HMM), and each block's log ratio."""
    assert explained.ratios is not None
    path = [] if explained.path is None else [_path(explained, explained.path)]
    return [picture(explained.codes, "LBP codes", tip=CODES_TIP), *path, _ratios(explained, explained.ratios)]


def _by_pixel(explained: BlockExplanation, values: np.ndarray) -> np.ndarray:
    return values[np.ix_(*explained.cells)]


def _enlarged(values: np.ndarray) -> np.ndarray:
    return values.repeat(_ENLARGEMENT, axis=0).repeat(_ENLARGEMENT, axis=1)


def _path(explained: BlockExplanation, path: Integers) -> SheetPicture:
    """Main states are bands, lighter and darker in turn, and embedded states are colours within them."""
    main, embedded = _by_pixel(explained, path).transpose(2, 0, 1)
    across = embedded.max() + 1
    tints = _TINTS[(embedded if across > 1 else main) % len(_TINTS)] * np.where(main % 2, 0.75, 1)[..., None]
    tints[~_by_pixel(explained, explained.seen)] = 0.3
    states = _enlarged(main * across + embedded + 1)
    face = cv2.resize(explained.picture, states.shape[::-1], interpolation=cv2.INTER_CUBIC)
    pixels = picture_pixels(
        (face[..., None] + np.float32(40)) * _enlarged((0.45 + 0.6 * tints).astype(np.float32))
    )
    pixels[1:][states[1:] != states[:-1]] = 255
    pixels[:, 1:][states[:, 1:] != states[:, :-1]] = 255
    note = f"{main.max() + 1} states down" + (f", {across} across" if across > 1 else "")
    tip = "The likeliest state of every block in the claimed person's model. The cursor reads its number."
    return SheetPicture(pixels, states, "Best path", note, tip=tip)


def _ratios(explained: BlockExplanation, ratios: Floats) -> SheetPicture:
    if explained.path is None:
        note, tip = "block by block", "Each block's log-likelihood ratio. Unseen blocks count 0."
    else:
        note = "along the best paths"
        tip = "Each block's log ratio in its best state. The raw ratio weighs all the other paths too."
    scale = Diverging(round_limit(ratios), "Log ratio: against, for")
    over = explained.picture[..., None].astype(np.float32)
    return scaled(_by_pixel(explained, ratios), scale, "For and against", note, over=over, tip=tip)
