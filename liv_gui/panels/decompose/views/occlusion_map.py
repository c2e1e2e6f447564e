"""The occlusion maps of two systems, side by side."""

from functools import partial

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from engine.explain.occlusion_map import HEAD, OcclusionMap, occlusion_map, with_square
from engine.model_caches import cached_by_model
from engine.systems.registry import DEFAULT_SYSTEM, load_system
from engine.systems.system import System
from engine.vision.face import FaceImage
from engine.vision.registration import register
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Diverging
from liv_gui.panels.decompose.sheet import Sheet, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.panels.decompose.views.claim import raw_figure, reference
from liv_gui.state import Systems
from liv_gui.state.systems import system_title
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import Segmented, label, named
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.system_chooser import SystemChooser

_SIDES = {"Small": 16, "Medium": 24, "Large": 40}
_SCALE = Diverging(100, "Fall of the score, as % of the map's largest")
_TIP = (
    "Blue: the score falls when this place is painted over, so the system relies on it. Orange: the score "
    "rises, so the place spoke against the match. Each map has its own scale. Beneath is the "
    "system's raw score, for the whole face and with the outlined square covered."
)


class OcclusionMapView(SheetView):
    explanation = (
        "A square is painted over each part of the face in turn, and the face is scored again. Where the "
        "score falls, the system was looking. This needs no view inside it, so it works for a deep network."
    )
    takes_second = True

    def list_systems(self, systems: Systems) -> None:
        self.chooser = named(SystemChooser(systems), "Compare with")
        keyed(self.chooser, "compare_with").set_name(DEFAULT_SYSTEM)
        zoom.sized(self.chooser.setMinimumWidth, 170)
        self.chooser.chosen.connect(self.changed)
        self.square = Segmented(list(_SIDES), ["Smaller squares show more detail, and take longer."] * 3)
        self.square.setAccessibleName("Square")
        keyed(self.square, "square", ("small", "medium", "large")).set_index(1)
        self.square.changed.connect(self.changed)
        self.tools += [label("Compare with", "muted"), self.chooser, label("Square", "muted"), self.square]

    def job(self) -> Job[Sheet]:
        return partial(_sheet, self.chooser.name, list(_SIDES.values())[self.square.index])


@cached_by_model  # so that changing one system does not recompute the other's map
def _map(system: System, face: FaceImage, other: FaceImage, side: int) -> OcclusionMap:
    return occlusion_map(system, face, system.enrol(system.features(other)), side)


def _sheet(second: str, side: int, inputs: ViewInputs) -> Sheet:
    face, (other, name) = inputs.first[0], reference(inputs)
    shown = np.atleast_3d(register(face, HEAD)).astype(np.float32)
    systems = (inputs.system.name, inputs.system), (system_title(second), load_system(second))
    maps = [_map(system, face, other, side) for _, system in systems]
    top = [picture(with_square(face, maps[0].worst, side), "Face A", "with one square")]
    for (title, _), occlusion in zip(systems, maps, strict=True):
        falls = gaussian_filter(occlusion.by_pixel, side / 6)
        shares = 100 * falls / (np.abs(falls).max() or 1.0)
        tile = scaled(shares, _SCALE, title, _score_note(occlusion), over=shown, tip=_TIP, rows=2, columns=2)
        row, column = occlusion.worst
        cv2.rectangle(tile.pixels, (column, row), (column + side - 1, row + side - 1), (255, 255, 255))
        top.append(tile)
    compared = picture(register(other, HEAD), "Compared with", name)
    return Sheet(top, [compared], footnote="The outlined square costs most")


def _score_note(occlusion: OcclusionMap) -> str:
    lowest = occlusion.whole - occlusion.falls.max()
    return f"own score {raw_figure(occlusion.whole)}, covered {raw_figure(lowest)}"
