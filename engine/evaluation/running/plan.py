"""What an evaluation is asked to do, and all that can be checked of it before a picture is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation
from engine.errors import InputError
from engine.evaluation.running.folds import is_folded
from engine.evaluation.running.normalisation import DEFAULT_TOP, check_norms
from engine.evaluation.running.scoring import Alteration
from engine.files.databases.protocol import Protocol
from engine.files.databases.reading import Arrangement, is_shipped, names_people_alone, open_database
from engine.systems import registry
from engine.systems.conditions import Condition

DEFAULT_SWEEP = (0.0, 0.025, 0.05, 0.1, 0.15, 0.2)


@dataclass(frozen=True)
class Plan:
    database: Path | None
    """A path, or the name of a shipped protocol. None stands for the sample faces."""
    systems: tuple[str, ...] = (registry.DEFAULT_SYSTEM,)
    """Names or model files, each with any +options."""
    root: Path | None = None
    localisation: Localisation = AUTOMATIC
    train: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """For training: values that replace the defaults of every system."""
    seed: int = 0
    """Of the split by person, the perturbation and the training."""
    allow_overlap: bool = False
    dev_only: bool = False
    sweep: tuple[float, ...] = ()
    """Perturbations at which to measure the error as well."""
    alter_probe: Alteration | None = None
    arrangement: Arrangement = field(default_factory=Arrangement)
    embeddings: tuple[Path, ...] = ()
    """Files of a user's own vectors, each of which is a further system."""
    norms: tuple[str, ...] = ("none",)
    """Each system gives a result under each of these `NORMS`."""
    top: int = DEFAULT_TOP
    """How many of the cohort's scores adaptive S-norm uses."""
    condition: str = Condition.AUTO
    """Whether the two sides of a trial share a camera, room and light: "same", "different" or "auto"."""
    train_embeddings: tuple[Path, ...] = ()
    """The vectors of the training list, where `embeddings` lack them: a file for each of those."""

    def __post_init__(self) -> None:
        """A script may give paths as text, and a list or one name for a tuple."""
        for name in ("database", "root"):
            object.__setattr__(self, name, getattr(self, name) and Path(getattr(self, name)))
        kinds: dict[str, Any] = {"systems": str, "embeddings": Path, "train_embeddings": Path}
        kinds |= {"norms": str, "sweep": float}
        for name, kind in kinds.items():
            given = getattr(self, name)
            object.__setattr__(
                self, name, tuple(map(kind, [given] if isinstance(given, str | Path) else given))
            )

    @property
    def needs_cohort(self) -> bool:
        return set(self.norms) != {"none"}

    def check(self) -> None:
        if not self.systems and not self.embeddings:
            raise InputError("There is no system to evaluate. Choose at least one.")
        if self.settings and not self.train:
            raise InputError("Settings apply to training. Ask for training too, or leave them out.")
        if not self.systems and (self.sweep or self.localisation != AUTOMATIC):
            raise InputError(
                "Embeddings come localised already. Leave out the localisation, or add a system."
            )
        if (self.arrangement.training or self.train_embeddings) and not (self.train or self.needs_cohort):
            raise InputError(
                "A training list serves training and normalisation. Ask for one, or leave it out."
            )
        if self.train_embeddings and len(self.train_embeddings) != len(self.embeddings):
            raise InputError(
                "Give the training list's vectors once for each file of embeddings, or not at all."
            )
        Condition.named(self.condition)
        check_norms(self.norms, self.top)

    def checked_protocol(self) -> Protocol:
        """The protocol, with its warnings among its notes. Raises if it cannot be run."""
        pictures, root = bool(self.systems or not self.embeddings), self.root
        if root is None and not pictures and self.database and is_shipped(self.database):
            root = Path()
        whole = open_database(self.database, root, self.seed, self.arrangement)
        protocol = whole.only("dev") if self.dev_only else whole
        if self.needs_cohort and len(protocol.train) < 2:
            raise InputError(
                f"{protocol.name} has no training list, which normalisation takes as its cohort."
            )
        listed = self.train and (bool(self.embeddings) or not is_folded(protocol))
        warnings = protocol.check(
            training=listed, allow_overlap=self.allow_overlap, pictures=pictures, cohort=self.needs_cohort
        )
        unused = protocol.train and not (self.train or self.needs_cohort or self.arrangement.split)
        if unused and self.database and names_people_alone(self.database, root, self.arrangement):
            warnings.append('The training people are not used. The split "everybody" tests them too.')
        return protocol.noting(*warnings)
