"""Training a detector: its two census cascades, and a screen for each tilt."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from engine.files.model_file import Card, ModelFile
from engine.progress import Progress, silent
from engine.vision.augmentation.annotated import AnnotatedImage, Example, load_examples
from engine.vision.augmentation.backgrounds import Backgrounds
from engine.vision.augmentation.occluders import lower_occluder, random_occluder
from engine.vision.augmentation.scenes import OcclusionRule, make_scenes
from engine.vision.detection.boosting import CENSUS, SCREEN, Booster
from engine.vision.detection.cascade import Cascade
from engine.vision.detection.detector import TILTS, detector_arrays
from engine.vision.detection.settings import DetectorSettings

# A single cascade would reject masked faces first, as its hardest positives, so there are two. Each has a
# name, a share of the work, a factor on the miss rate, and occluders. Backgrounds resemble half a face more
# often, so the masked cascade is the stricter.
_CASCADES = (
    ("open", 1.0, 1.0, OcclusionRule(0.15, random_occluder)),
    ("masked", 0.6, 2.5, OcclusionRule(1.0, lower_occluder)),
)
_SCREEN_SCENES = 20_000  # the screen's tables are small, so more scenes would not improve it
_SCREEN_TABLES, _SCREEN_RATE = 512, 0.7
_DIMMED_SHARE = 0.08  # comparisons of single pixels suffer more from noise than the census does


def train_detector(
    faces: Sequence[AnnotatedImage],
    negatives: Sequence[Path],
    settings: DetectorSettings | None = None,
    *,
    card: Card | None = None,
    progress: Progress = silent,
) -> ModelFile:
    """Train on annotated faces and pictures without any. `card` credits the data."""
    settings = settings or DetectorSettings()
    random = np.random.default_rng(settings.seed)
    examples = load_examples(faces, progress)
    backgrounds = Backgrounds(negatives, random, progress)
    cascades, pass_rates, all_scenes = [], {}, []
    for name, share, strictness, occluding in _CASCADES:
        count = math.ceil(share * settings.scenes_per_face * len(examples))
        scenes = make_scenes(examples, count, backgrounds, random, progress, occluding)
        cascade_settings = replace(settings, miss_rate=min(strictness * settings.miss_rate, 0.5))
        booster = Booster(CENSUS, scenes, backgrounds, cascade_settings, random, progress)
        booster.run(searches=math.ceil(share * settings.searches_per_face * len(examples)))
        cascades.append(booster.cascade())
        all_scenes += scenes
        pass_rates[f"Windows of {name} faces kept, of people held out of boosting"] = (
            f"{booster.kept_share:.1%}"
        )
    scenes = all_scenes[:: math.ceil(len(all_scenes) / _SCREEN_SCENES)]
    searches = math.ceil(settings.searches_per_face * len(examples))
    screens = [
        train_screen(tilt, scenes, backgrounds, settings, searches, random, progress) for tilt in TILTS
    ]
    summary = (
        f"Cascades of {len(cascades[0].tables)} and {len(cascades[1].tables)} look-up tables on the modified "
        "census transform, for open and for masked faces, behind a quick screen for each tilt, "
        f"boosted on varied copies of {len(faces)} faces against "
        f"{len(negatives)} photographs and rendered text and patterns."
    )
    card = card or Card()
    figures, arrays = {**pass_rates, **card.figures}, detector_arrays(cascades, screens)
    return ModelFile(
        "detector", arrays, asdict(settings), replace(card, summary=card.summary or summary, figures=figures)
    )


def train_screen(
    tilt: float,
    scenes: Sequence[Example],
    backgrounds: Backgrounds,
    settings: DetectorSettings,
    searches: int,
    random: np.random.Generator,
    progress: Progress,
) -> Cascade:
    """Train one screen for both open and masked faces.

    Its miss rate can be higher, because a face has many windows and only one needs to pass.
    """
    tables, miss_rate = min(settings.tables, _SCREEN_TABLES), min(1.4 * settings.miss_rate, 0.5)
    screen_settings = replace(settings, tables=tables, miss_rate=miss_rate, learning_rate=_SCREEN_RATE)
    scenes = [_dimmed(scene, random) if random.random() < _DIMMED_SHARE else scene for scene in scenes]
    booster = Booster(SCREEN, scenes, backgrounds, screen_settings, random, progress, tilt)
    booster.run(searches)
    return booster.cascade()


def _dimmed(scene: Example, random: np.random.Generator) -> Example:
    gain, noise = random.uniform(0.06, 0.25), random.uniform(1, 5) * random.standard_normal(scene.image.shape)
    return replace(scene, image=np.rint(gain * scene.image + noise).clip(0, 255).astype(np.uint8))
