"""Converting a decoded frame's colours, including HDR and wide gamuts, to RGB for an ordinary screen."""

import threading

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from engine.arrays import Pixels

# By their numbers in ITU-T H.273, which both video and HEIF use.
HDR_CURVES = frozenset({16, 18})  # PQ and HLG
_WIDE_PRIMARIES = frozenset({9, 11, 12})  # BT.2020 and the two of P3


class _Converters(threading.local):
    """One pair of converters for each thread. They are reused, since the HDR table takes seconds to build."""

    def __init__(self) -> None:
        self.usual, self.mapping = VideoReformatter(), VideoReformatter()


_converters = _Converters()


def display_rgb(frame: av.VideoFrame, width: int) -> Pixels:
    """The frame in RGB, scaled to `width`. FFmpeg maps the transfer curve and primaries only on request."""
    form = frame, width, frame.height, "rgb24"
    if frame.color_trc in HDR_CURVES or frame.color_primaries in _WIDE_PRIMARIES:
        image = _converters.mapping.reformat(
            *form,
            interpolation="BICUBIC",
            dst_color_trc=ColorTrc.BT709,
            dst_color_primaries=ColorPrimaries.BT709,
        )
    else:
        image = _converters.usual.reformat(*form, interpolation="BICUBIC")
    return np.ascontiguousarray(image.to_ndarray(), np.uint8)


def tone_mapped(picture: Pixels, curve: int, primaries: int) -> Pixels:
    """Convert a still HDR picture, given the H.273 codes of its transfer curve and primaries."""
    frame = av.VideoFrame.from_ndarray(picture, "rgb24")
    frame.color_trc, frame.color_primaries = curve, primaries
    return display_rgb(frame, frame.width)
