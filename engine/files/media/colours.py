"""From the colours of a decoded frame to the RGB that a player shows on an ordinary screen."""

import threading

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from engine.arrays import Pixels

# By their numbers in ITU-T H.273, which both video and HEIF use.
HDR_CURVES = frozenset({16, 18})  # PQ and HLG
_WIDE_PRIMARIES = frozenset({9, 11, 12})  # BT.2020 and the two of P3


class _Converters(threading.local):
    """One a thread, since it takes seconds to build the table for HDR, and keeps it."""

    def __init__(self) -> None:
        self.usual, self.mapping = VideoReformatter(), VideoReformatter()


_converters = _Converters()


def shown(frame: av.VideoFrame, width: int) -> Pixels:
    """At this width. FFmpeg maps the transfer curve and the primaries only if it is asked to."""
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
    """For a still picture in HDR."""
    frame = av.VideoFrame.from_ndarray(picture, "rgb24")
    frame.color_trc, frame.color_primaries = curve, primaries
    return shown(frame, frame.width)
