"""What a user may choose when training a detector."""

from dataclasses import dataclass

from engine.settings import check_ranges, setting
from engine.vision.detection import census
from engine.vision.detection.cascade import GROUP


@dataclass(frozen=True)
class DetectorSettings:
    scenes_per_face: int = setting(16, "Varied copies of each annotated picture.", 1, 500)
    windows_per_scene: int = setting(4, "Shifted, scaled and tilted windows cut from each copy.", 1, 50)
    tables: int = setting(512, "Look-up tables in the cascade. More refuse more non-faces.", GROUP, 4096)
    candidates: int = setting(
        64, "Places in the window that are tried for each table.", 1, len(census.LAYOUT.all_sites())
    )
    learning_rate: float = setting(0.4, "How much of each table's best values is kept.", 0.01, 1)
    miss_rate: float = setting(0.1, "The share of face windows that the cascade may drop for speed.", 0, 0.5)
    searches_per_face: float = setting(
        1.5, "Faceless views searched for hard negatives each round.", 0.01, 100
    )
    seed: int = setting(0, "The same seed and data give the same model.", 0, 2**31 - 1)

    def __post_init__(self) -> None:
        check_ranges(self)
