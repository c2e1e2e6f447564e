"""The screen: fast cascades that rule out most of a picture before the census cascades see it.

The screen works at half the census resolution, on codes of four bits. A table of sixteen bytes fits a vector
register, so one byte shuffle looks up sixteen windows. Each tilt has a separate cascade on the same upright
codes.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from engine.arrays import Integers, Pixels
from engine.kernels import kernel
from engine.vision.detection.cascade import GROUP, Cascade, Layout

WINDOW = 14
"""The window's side in pixels. A face's box takes 12, and the rest holds the corners of a tilted box."""
# For each plane and bit, the two pixels that are compared. 21 is two rows down and one to the right.
COMPARISONS = np.array(
    [
        [(1, 11), (10, 11), (12, 11), (21, 11)],  # a cross against its middle
        [(0, 11), (2, 11), (20, 11), (22, 11)],  # the corners against the middle
        [(1, 10), (10, 21), (21, 12), (12, 1)],  # round a diamond
        [(0, 2), (2, 22), (22, 20), (20, 0)],  # round a large square
        [(0, 1), (1, 11), (11, 10), (10, 0)],  # round a small one
        [(0, 10), (10, 20), (20, 30), (30, 40)],  # down a column
        [(0, 1), (1, 2), (2, 3), (3, 4)],  # along a row
    ]
)
LAYOUT = Layout(WINDOW, spans=(3, 3, 3, 3, 2, 5, 5), codes=16)

_ROWS, _COLUMNS = np.divmod(COMPARISONS.reshape(-1, 2), 10)
_BLOCK = 64  # windows that go through the tables together
_DROPPED = -30000  # a score that no group of tables lifts to a threshold


def codes(image: Pixels) -> Integers:
    """(planes, height, width): the code of the neighbourhood whose top left corner is each pixel.

    A bit is set where the first of its pixels is the brighter. Codes whose neighbourhood leaves the picture
    mean nothing.
    """
    return _padded_codes(image)[:-1].reshape(-1, *image.shape)


def scan(image: Pixels, cascades: Sequence[Cascade]) -> Iterator[tuple[Integers, Integers]]:
    """For each cascade, the windows that pass every threshold: the flat indices of their top left pixels,
    and their scores in multiples of `BYTE_UNIT`."""
    flat, (height, width) = _padded_codes(image).ravel(), image.shape
    scores = np.empty(_BLOCK, np.int16)
    for cascade in cascades:
        (tables, thresholds), hits = cascade.as_int8, np.empty((2, image.size), np.int32)
        offsets = np.empty(len(tables), np.int64)
        count = _scan(flat, height, width, cascade.sites, tables, thresholds, offsets, scores, hits)
        yield hits[0, :count].copy(), hits[1, :count]


def _padded_codes(image: Pixels) -> Integers:
    """The flattened codes with a spare plane, since the last block reads beyond the last window."""
    planes = np.zeros((len(COMPARISONS) + 1, image.size), np.uint8)
    _compare_pixels(image.ravel(), _ROWS * image.shape[1] + _COLUMNS, planes)
    return planes


@kernel
def _compare_pixels(pixels: Pixels, offsets: Integers, planes: Integers) -> None:
    for pair in range(len(offsets)):
        one, other = offsets[pair, 0], offsets[pair, 1]
        plane, bit = np.uint64(pair >> 2), np.uint8(1 << (pair & 3))
        for i in range(len(pixels) - (one if one > other else other)):
            brighter = pixels[np.uint64(i + one)] > pixels[np.uint64(i + other)]
            planes[plane, np.uint64(i)] |= bit if brighter else np.uint8(0)


@kernel
def _scan(
    codes: Integers,
    height: int,
    width: int,
    sites: Integers,
    tables: Integers,
    thresholds: Integers,
    offsets: Integers,
    scores: Integers,
    hits: Integers,
) -> int:
    """The picture is one long row. Windows that wrap round its edge are scored too, and then ignored."""
    for table in range(len(sites)):
        offsets[table] = (sites[table, 0] * height + sites[table, 1]) * width + sites[table, 2]
    count, corners = 0, (height - WINDOW) * width + width - WINDOW + 1 if width >= WINDOW else 0
    for start in range(0, corners, _BLOCK):
        for group in range(len(thresholds)):
            if not _add_group(scores, codes, start, offsets, tables, GROUP * group, thresholds[group]):
                break
        else:
            for lane in range(len(scores)):
                corner, score = start + lane, scores[lane] if len(thresholds) else 0
                if score != _DROPPED and corner < corners and corner % width <= width - WINDOW:
                    hits[0, count], hits[1, count] = corner, score
                    count += 1
    return count


@intrinsic
def _add_group(
    _: Any, scores: Any, codes: Any, start: Any, offsets: Any, tables: Any, first: Any, threshold: Any
) -> Any:
    """Add the group of tables that begins at `first` to the scores of the block of windows at `start`.

    The first group resets the scores. Windows below the threshold are dropped, and the result is whether any
    remain. Numba does not vectorise a look-up, so this is written in portable LLVM IR: LLVM turns sixteen
    look-ups in one vector into a byte shuffle on processors that have one.
    """
    index, lanes = ir.IntType(64), LAYOUT.codes
    small, wide = (ir.VectorType(ir.IntType(bits), lanes) for bits in (8, 16))

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        def address(argument: int, element: Any, kind: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, build, arguments[argument])
            return build.bitcast(build.gep(array.data, [element]), kind.as_pointer())

        def looked_up(table: Any, keys: Any) -> Any:
            values = small(None)
            for lane in map(index, range(lanes)):
                key = build.zext(build.extract_element(keys, lane), index)
                values = build.insert_element(values, build.extract_element(table, key), lane)
            return values

        sums = dict.fromkeys(range(0, _BLOCK, lanes), small(None))
        for member in range(GROUP):
            number = build.add(arguments[5], index(member))
            table = build.load(address(4, build.mul(number, index(lanes)), small), align=1)
            site = build.add(arguments[2], build.load(address(3, number, index)))
            for part in sums:
                keys = build.load(address(1, build.add(site, index(part)), small), align=1)
                sums[part] = build.add(sums[part], looked_up(table, keys))
        limit = build.insert_element(wide(None), arguments[6], index(0))
        limits = build.shuffle_vector(limit, limit, ir.VectorType(ir.IntType(32), lanes)(None))
        is_first = build.icmp_signed("==", arguments[5], index(0))
        alive = ir.VectorType(ir.IntType(1), lanes)(None)
        for part, added in sums.items():
            place = address(0, index(part), wide)
            earlier = build.select(is_first, wide(None), build.load(place, align=2))
            totals = build.add(earlier, build.sext(added, wide))
            passed = build.icmp_signed(">=", totals, limits)
            build.store(build.select(passed, totals, wide([_DROPPED] * lanes)), place, align=2)
            alive = build.or_(alive, passed)
        return build.icmp_unsigned("!=", build.bitcast(alive, ir.IntType(lanes)), ir.IntType(lanes)(0))

    return types.boolean(scores, codes, types.int64, offsets, tables, types.int64, types.int16), generate
