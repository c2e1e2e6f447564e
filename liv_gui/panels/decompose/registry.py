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
    key: str
    """The view's identifier in lecture files, which must never change."""
    group: str
    title: str
    class_path: str
    """The class, as "module:class" in the `views` package. It is imported when the view is first chosen."""
    needs: type | UnionType | None
    """The capability that a scorer must have, or None if the view uses no system."""
    system: str = FIRST_SYSTEM
    """The system that the view shows, unless the user has chosen another that suits it."""

    def suits(self, scorer_class: type[Scorer]) -> bool:
        return self.needs is None or issubclass(scorer_class, self.needs)

    def view_class(self) -> type[View]:
        module, _, name = self.class_path.partition(":")
        return getattr(importlib.import_module(f"{__package__}.views.{module}"), name)


VIEWS = (
    ViewEntry("parts", "One face", "Signal and noise", "parts:PartsView", Generative | HasSubspace),
    ViewEntry("uncertainty", "One face", "Uncertain identity", "uncertainty:UncertaintyView", Generative),
    ViewEntry("variations", "One face", "Change the face", "variations:VariationsView", Generative),
    ViewEntry("hypotheses", "Two faces", "Same or different", "pairs:HypothesesView", Generative),
    ViewEntry("why", "Two faces", WHY, "why:WhyView", Scorer, "liv-landmarks"),
    ViewEntry(
        "occlusion_map", "Two faces", "Where it looks", "occlusion_map:OcclusionMapView", Scorer, "bnface"
    ),
    ViewEntry("swap", "Two faces", "Swap the noise", "pairs:SwapView", Generative),
    ViewEntry("cover", "Hidden variables", "Behind a cover", "masks:OcclusionView", Generative),
    ViewEntry("alignment", "Hidden variables", "Alignment", "alignment:AlignmentView", Infers, "liv-plda"),
    ViewEntry("light", "Hidden variables", "Light", "light:LightView", Infers, "liv-plda"),
    ViewEntry("lesson", "Small models", "One measurement", "lesson:LessonView", None),
    ViewEntry("network", "Small models", "Bayesian network", "network:NetworkView", HasNetwork, "bnface"),
)
