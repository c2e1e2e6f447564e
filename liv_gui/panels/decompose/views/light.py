"""The view of the lighting that the model estimates for a face, and of the face relit by another lamp."""

from functools import partial

from engine.systems.pixels.plda import LIGHT
from engine.vision.head import Lamp, head_normals
from engine.vision.registration import SQUARE, register
from liv_gui.panels.decompose.controls import ValueSlider
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Heat
from liv_gui.panels.decompose.sheet import Sheet, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.panels.decompose.views.claim import infer_with
from liv_gui.widgets.basics import row
from liv_gui.widgets.control_state import keyed

_NEARLY_EVEN = 0.65
_SHADING = Heat(2, "Light, where 1 is the face's average")
_SHADING_TIP = "The most probable light on each pixel, among the lights that lamps give."
_EVENED_TIP = "Recognition trusts nothing that any smooth light could explain, not even broad complexion."
_LAMP_TIP = "The one lamp, with some light from everywhere, whose shading on a plain head comes nearest."


class LightView(SheetView):
    explanation = (
        "The model knows that a picture is a face times the light on it, and that light varies smoothly over "
        "a head. Recognition integrates the light out. Here you can take it off, and put on another."
    )

    def __init__(self) -> None:
        super().__init__()
        self.sliders = [
            ValueSlider("Across", -90, 90, 55, "How far to the right your lamp stands.", "{:+.0f}°"),
            ValueSlider("Up", -60, 60, 20, "How high your lamp stands.", "{:+.0f}°"),
            ValueSlider("Ambient", 0, 1, 0.25, "The share of light that comes from everywhere.", "{:.0%}"),
        ]
        for slider, key in zip(self.sliders, ("across", "up", "ambient"), strict=True):
            keyed(slider, key).changed.connect(self.changed)
        self.body.addLayout(row(*self.sliders, gap=20))

    def job(self) -> Job[Sheet]:
        return partial(_sheet, Lamp(*(slider.value for slider in self.sliders)))


def _sheet(lamp: Lamp, inputs: ViewInputs) -> Sheet:
    light = infer_with(inputs, LIGHT, inputs.first[0]).light
    assert light is not None
    estimated_lamp = light.lamp
    return Sheet(
        [
            picture(register(inputs.first[0], SQUARE), "Face"),
            "=",
            picture(light.unlit, "Evenly lit"),
            "×",
            scaled(light.shading, _SHADING, "Estimated light", tip=_SHADING_TIP),
            "≈",
            picture(
                255 * estimated_lamp.shading(head_normals()),
                "Nearest lamp",
                _direction(estimated_lamp),
                tip=_LAMP_TIP,
            ),
        ],
        [
            picture(light.relit(lamp), "Relit", outlined=True),
            "=",
            picture(light.unlit, "Evenly lit"),
            "×",
            picture(255 * lamp.shading(head_normals()), "Your lamp", _direction(lamp)),
            picture(light.evened_as_exposed, "What is recognised", "at any exposure", tip=_EVENED_TIP),
        ],
    )


def _direction(lamp: Lamp) -> str:
    if lamp.ambient >= _NEARLY_EVEN:  # the direction of so weak a lamp is unreliable
        return "even light" if lamp.ambient >= 1 else "nearly even light"
    across = f"{abs(lamp.azimuth):.0f}° {'left' if lamp.azimuth < 0 else 'right'}"
    return f"{across}, {abs(lamp.elevation):.0f}° {'down' if lamp.elevation < 0 else 'up'}"
