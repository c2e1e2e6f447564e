"""The options of an evaluation, and the checks that can be made before any picture is read."""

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
from engine.files.databases.reading import Arrangement, is_shipped, lists_no_trials, open_database
from engine.systems import registry
from engine.systems.conditions import Condition

DEFAULT_SWEEP = (0.0, 0.025, 0.05, 0.1, 0.15, 0.2)


@dataclass(frozen=True)
class Plan:
    """The options of an evaluation, as `liv evaluate` takes them. `evaluate` runs a plan.

    A path may be given as text, and a tuple as a list or a single name.

    Attributes
    ----------
    database : Path or None
        A database's path, or the name of a shipped protocol. None stands for the sample faces.
    systems : tuple of str
        System names or model files, each with any options, as in "liv-plda+mask".
    root : Path or None
        The folder that a protocol's listed paths start from.
    localisation : Localisation
        How the faces and their landmarks are found.
    train : bool
        Whether to train each system on the protocol's training list, and calibrate it on dev.
    settings : mapping of str to object
        Training settings that replace the defaults of every system.
    seed : int
        The seed of the split by person, the perturbation and the training.
    allow_overlap : bool
        Whether to train even if some people are in both the training list and the test.
    dev_only : bool
        Whether to leave out the eval group.
    sweep : tuple of float
        Further perturbations of the landmarks at which to measure the error.
    alter_probe : callable or None
        A function from `FaceImage` to `FaceImage`, applied to each probe. Several threads call it at once.
    arrangement : Arrangement
        How the database's pictures are divided into people, groups and trials.
    embeddings : tuple of Path
        Files of precomputed vectors. Each is evaluated as a further system.
    norms : tuple of str
        Score normalisations, from "none", "z", "t", "s" and "as". Each system gives a result for each.
    top : int
        How many of the cohort's highest scores adaptive S-norm uses.
    condition : str
        Whether the two sides of a trial share a camera, room and light: "same", "different" or "auto".
    train_embeddings : tuple of Path
        The vectors of the training list, if `embeddings` lack them: one file for each file of `embeddings`.

    Examples
    --------
    >>> from engine import Localisation, Plan
    >>> plan = Plan("orl", systems="eigenfaces", localisation=Localisation("aligned"), train=True)
    >>> plan.systems
    ('eigenfaces',)
    """

    database: Path | None
    systems: tuple[str, ...] = (registry.DEFAULT_SYSTEM,)
    root: Path | None = None
    localisation: Localisation = AUTOMATIC
    train: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    allow_overlap: bool = False
    dev_only: bool = False
    sweep: tuple[float, ...] = ()
    alter_probe: Alteration | None = None
    arrangement: Arrangement = field(default_factory=Arrangement)
    embeddings: tuple[Path, ...] = ()
    norms: tuple[str, ...] = ("none",)
    top: int = DEFAULT_TOP
    condition: str = Condition.AUTO
    train_embeddings: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        """Convert text to paths, and a list or a single name to a tuple."""
        for name in ("database", "root"):
            object.__setattr__(self, name, getattr(self, name) and Path(getattr(self, name)))
        kinds: dict[str, Any] = {"systems": str, "embeddings": Path, "train_embeddings": Path}
        kinds |= {"norms": str, "sweep": float}
        for name, kind in kinds.items():
            value = getattr(self, name)
            object.__setattr__(
                self, name, tuple(map(kind, [value] if isinstance(value, str | Path) else value))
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
        if unused and self.database and lists_no_trials(self.database, root, self.arrangement):
            warnings.append('The training people are not used. The split "everybody" tests them too.')
        return protocol.noting(*warnings)
