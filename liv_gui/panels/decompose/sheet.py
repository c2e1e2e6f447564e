"""What a view shows, as a value that a worker can build: captioned pictures and words on a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Pixels
from engine.explain.decomposition import picture_pixels
from liv_gui.panels.decompose.scales import Scale


@dataclass(frozen=True, eq=False, kw_only=True)
class Content:
    tip: str = ""
    rows: int = 1
    columns: int = 1


@dataclass(frozen=True, eq=False)
class SheetPicture(Content):
    """Build one with `picture` or `scaled`."""

    pixels: Pixels
    """RGB or grey, of any size. An array of four dimensions is a loop of RGB frames, which is played."""
    values: Floats
    """The numbers shown under the cursor, one or three for each pixel, in the layout of `pixels`."""
    title: str = ""
    note: str = ""
    scale: Scale | None = None
    share: float | None = None
    """A fraction from 0 to 1, drawn as a bar under the picture."""
    outlined: bool = False
    moves: Floats | None = None
    """(2, n, 2): landmarks before and after a change of shape, as fractions of the picture's side."""

    def shown(self, frame: int) -> Pixels:
        return self.pixels[frame % len(self.pixels)] if self.pixels.ndim == 4 else self.pixels

    def reading(self, frame: int, x: int, y: int) -> str:
        values = self.values[frame % len(self.values)] if self.pixels.ndim == 4 else self.values
        numbers = np.atleast_1d(values[y, x])
        if len(numbers) == 1 and self.scale is not None:
            return self.scale.format_value(float(numbers[0]))
        whole = [f"{round(float(number)):{'' if self.scale is None else '+'}d}" for number in numbers]
        return "  ".join(whole if len(set(whole)) > 1 else whole[:1]).replace("-", "−")


@dataclass(frozen=True, eq=False)
class Words(Content):
    """Text in place of a picture. `colour` names a field of `palette.Colours`, for the title or figure."""

    title: str = ""
    text: str = ""
    figure: str = ""
    colour: str = "text"
    banner: bool = False
    """Whether the text is drawn as a shaded strip, whose row is only two lines tall."""


def picture(values: Floats | Pixels, title: str = "", note: str = "", **options: Any) -> SheetPicture:
    """A picture in levels from 0 to 255."""
    levels = np.asarray(values, np.float32)
    return SheetPicture(picture_pixels(levels), levels, title, note, **options)


def scaled(
    values: Floats,
    scale: Scale,
    title: str = "",
    note: str = "",
    *,
    over: Floats | None = None,
    **options: Any,
) -> SheetPicture:
    """A picture of `values` on a colour scale, which the legend shows. The face `over` shows through it."""
    pixels = scale.paint(values)
    if over is not None:
        brightness = over.mean(axis=2, keepdims=True)
        pixels = picture_pixels(pixels * (0.35 + 0.75 * brightness.clip(0) / max(brightness.max(), 1.0)))
    return SheetPicture(pixels, values, title, note, scale, **options)


class SheetCell(NamedTuple):
    row: int
    column: int
    content: Content
    joiner: str
    """A sign such as "+" in the gap to its left."""


class Sheet:
    """Rows of tiles and words, as in an HTML table: cells skip the places that spans from above have taken.

    None leaves a place empty, and a string such as "=" stands between its two neighbours.
    """

    def __init__(
        self, *rows: Sequence[Content | str | None], footnote: str = "", explanation: str = ""
    ) -> None:
        self.footnote = footnote
        self.explanation = explanation
        """If not empty, it replaces the view's `explanation`."""
        self.cells: list[SheetCell] = []
        taken: set[tuple[int, int]] = set()
        for row, items in enumerate(rows):
            column, joiner = 0, ""
            for item in items:
                if isinstance(item, str):
                    joiner = item
                    continue
                while (row, column) in taken:
                    column += 1
                if item is not None:
                    self.cells.append(SheetCell(row, column, item, joiner))
                    taken |= {(row + r, column + c) for r in range(item.rows) for c in range(item.columns)}
                column, joiner = column + 1, ""
        self.rows = max((row + 1 for row, _ in taken), default=0)
        self.columns = max((column + 1 for _, column in taken), default=0)

    @property
    def tiles(self) -> list[SheetPicture]:
        return [cell.content for cell in self.cells if isinstance(cell.content, SheetPicture)]

    @property
    def scales(self) -> list[Scale]:
        return list(dict.fromkeys(tile.scale for tile in self.tiles if tile.scale is not None))
