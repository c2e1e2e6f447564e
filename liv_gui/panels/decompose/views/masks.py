"""The view of an occluded face, with a mask that is given, painted by the user or inferred."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QComboBox

from engine.arrays import Booleans
from engine.explain.hidden_variables import complete
from engine.explain.occlusion_outline import occluded_pixels
from engine.systems.capabilities import Generative
from engine.systems.pixels.plda import MASK
from engine.systems.registry import DEFAULT_SYSTEM, load_system
from engine.vision.augmentation.occluders import OCCLUDERS, occluded, occluder_mask, stroke_mask
from engine.vision.face import FaceImage
from engine.vision.regions import in_words
from engine.vision.registration import SQUARE, register
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Uncertainty
from liv_gui.panels.decompose.sheet import Sheet, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.panels.decompose.views.claim import raw_ratios, system_with_option
from liv_gui.widgets.basics import Segmented, button, label, named
from liv_gui.widgets.control_state import Control, keyed
from liv_gui.wording import counted

CANVAS = "The mask"
_BRUSH_RADIUS = 5
_UNCERTAINTY_SCALE = Uncertainty(40)
_PAINT = np.array([70, 130, 230])
_MASK_TIPS = (
    f"{DEFAULT_SYSTEM} finds the covered regions, as on Live, and the cover's colour gives its outline.",
    "The model is told where the cover is.",
)
_EXPECTED_TIP = "The visible pixels as they are, and what the model expects of the hidden ones."
_UNCERTAINTY_TIP = "The posterior standard deviation of each hidden pixel's brightness, and its average."


class OcclusionView(SheetView):
    explanation = (
        "Masked pixels are integrated out, so they speak neither for a match nor against it. The ratio falls "
        "if they spoke for it, and rises if they spoke against it, as a cover usually does."
    )
    takes_second = True

    def __init__(self) -> None:
        super().__init__()
        self.hidden: Booleans = np.zeros((SQUARE.height, SQUARE.width), bool)
        self._last_point: QPointF | None = None
        self.occluder = keyed(named(QComboBox(), "Cover"), "cover", ("nothing", *OCCLUDERS))
        self.occluder.addItems(["Nothing", *(name.capitalize() for name in OCCLUDERS)])
        self.occluder.setCurrentIndex(1 + list(OCCLUDERS).index("sunglasses"))
        self.origin = keyed(
            named(Segmented(["Found", "Given"], _MASK_TIPS), "Mask"), "mask", ("found", "given")
        )
        self.clear_button = button("Clear the paint", partial(self._hide, self.hidden), icon="undo")
        self.occluder.currentIndexChanged.connect(self.changed)
        self.origin.changed.connect(self.changed)
        for choice in (self.occluder, self.origin):
            self.tools += [label(choice.accessibleName(), "muted"), choice]
        self.tools.append(self.clear_button)
        self.board.installEventFilter(self)

    def job(self) -> Job[Sheet]:
        return partial(
            _sheet, [None, *OCCLUDERS][self.occluder.currentIndex()], self.origin.index == 0, self.hidden
        )

    def own_controls(self) -> dict[str, Control]:
        def write(bits: str) -> None:
            mask = np.unpackbits(np.frombuffer(bytes.fromhex(bits), np.uint8))[: self.hidden.size]
            self._hide(mask.reshape(self.hidden.shape).astype(bool))

        return {"hidden_pixels": Control(lambda: np.packbits(self.hidden).tobytes().hex(), write)}

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Dragging on the mask's picture paints it instead of panning. The right button erases."""
        if not isinstance(event, QMouseEvent):
            return False
        hit = self.board.locate(event.position())
        place = hit[2] if hit and hit[0].title == CANVAS else None
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._last_point = None
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self._last_point = place
        if self._last_point is None or place is None:
            return False
        ends = [(point.x() * SQUARE.width, point.y() * SQUARE.height) for point in (self._last_point, place)]
        stroke = stroke_mask(ends[0], ends[1], _BRUSH_RADIUS)
        self._last_point = place
        self._hide(
            self.hidden & ~stroke if event.buttons() & Qt.MouseButton.RightButton else self.hidden | stroke
        )
        return True

    def _hide(self, hidden: Booleans) -> None:
        self.hidden = hidden
        self.changed.emit()


def _inferred_mask(inputs: ViewInputs, face: FaceImage) -> tuple[Booleans, str]:
    if MASK.name in inputs.system.options:
        hidden = inputs.scorer.observe(face).occlusion.hidden
        return hidden, f"{hidden.mean():.0%}, as this model infers it"
    finder = load_system(DEFAULT_SYSTEM)
    regions = finder.hidden_regions(finder.features(face))
    return occluded_pixels(face, regions), f"found on {in_words(regions)}" if regions else "no cover found"


def _sheet(occluder: str | None, infer_mask: bool, painted: Booleans, inputs: ViewInputs) -> Sheet:
    unoccluded, system = inputs.first[0], system_with_option(inputs, MASK, False)
    face = unoccluded if occluder is None else occluded(unoccluded, occluder)
    mask, note = (
        _inferred_mask(inputs, face)
        if infer_mask
        else (painted if occluder is None else occluder_mask(occluder), "")
    )
    hidden = mask | painted
    masked, scorer = replace(face, hidden=hidden), cast(Generative, system.scorer)
    observation, others = scorer.observe(masked), [scorer.observe(other) for other in inputs.first[1:]]
    filled, shown = complete(observation, others), np.atleast_3d(register(face, SQUARE)).astype(np.float64)
    basis = f"knowing {counted(len(others), 'other picture')}" if others else "from the rest of this picture"
    tinted, uncertainty_note = (
        shown + 0.6 * hidden[..., None] * (_PAINT - shown),
        f"doubt ±{filled.uncertainty:.1f}",
    )
    pictures = [
        picture(tinted, CANVAS, note or f"{hidden.mean():.0%} hidden"),
        picture(filled.expected, "Expected", basis, tip=_EXPECTED_TIP, outlined=True),
        scaled(filled.spread, _UNCERTAINTY_SCALE, "How unsure", uncertainty_note, tip=_UNCERTAINTY_TIP),
    ]
    cases = [] if occluder is None else [("Without the cover", system, unoccluded)]
    cases += [("Trusting every pixel", system, face), ("With the mask left out", system, masked)]
    hint = "Drag on the mask to paint, and with the right button to erase"
    return Sheet(pictures, raw_ratios(inputs, cases), footnote=hint)
