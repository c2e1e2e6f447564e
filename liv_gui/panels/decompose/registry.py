"""The views of the Decompose page, in order. A line here puts a view in the page's list."""

import importlib
from types import UnionType
from typing import NamedTuple

from engine.systems.capabilities import Generative, HasNetwork, HasSubspace, Infers
from engine.systems.contract import Scorer
from liv_gui.panels.decompose.view import View

FIRST_SYSTEM = "liv-appearance"
WHY = "Why this verdict"


class ViewEntry(NamedTuple):
    group: str
    title: str
    place: str
    """As "module:class" in the `views` package, imported when the view is first chosen."""
    needs: type | UnionType | None
    """The capability that a scorer must have. None: it uses no system."""
    system: str = FIRST_SYSTEM
    """It is shown unless the user has chosen another that suits."""

    def suits(self, scorer_class: type[Scorer]) -> bool:
        return self.needs is None or issubclass(scorer_class, self.needs)

    def view_class(self) -> type[View]:
        module, _, name = self.place.partition(":")
        return getattr(importlib.import_module(f"{__package__}.views.{module}"), name)


VIEWS = (
    ViewEntry("One face", "Signal and noise", "parts:PartsView", Generative | HasSubspace),
    ViewEntry("One face", "Uncertain identity", "uncertainty:UncertaintyView", Generative),
    ViewEntry("One face", "Change the face", "variations:VariationsView", Generative),
    ViewEntry("Two faces", "Same or different", "pairs:HypothesesView", Generative),
    ViewEntry("Two faces", WHY, "why:WhyView", Scorer, "liv-landmarks"),
    ViewEntry("Two faces", "Where it looks", "occlusion_map:OcclusionMapView", Scorer),
    ViewEntry("Two faces", "Swap the noise", "pairs:SwapView", Generative),
    ViewEntry("Hidden variables", "Behind a cover", "masks:CoverView", Generative),
    ViewEntry("Hidden variables", "Alignment", "alignment:AlignmentView", Infers, "liv-plda"),
    ViewEntry("Hidden variables", "Light", "light:LightView", Infers, "liv-plda"),
    ViewEntry("Small models", "One measurement", "lesson:LessonView", None),
    ViewEntry("Small models", "Bayesian network", "network:NetworkView", HasNetwork, "bnface"),
)
