"""The databases behind the shipped models, with their credits and terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.files.databases import samples
from engine.files.databases.landmarks import read_landmark_table
from engine.files.databases.protocol import ListedPicture, Protocol
from engine.files.databases.shipped import shipped_protocol
from engine.files.media.images import list_pictures
from engine.training.learning import training_set
from engine.training.panels import Panel
from engine.vision.augmentation.annotated import AnnotatedImage
from engine.vision.ibug import from_ibug

MUCT_TERMS = (
    "MUCT, by Milborrow, Morkel and Nicolls (2010), is for academic use, and its pictures may not be "
    "reproduced. This model holds none of them."
)
WILD_TERMS = (
    "Helen, by Le et al. (2012), and AFW, by Zhu and Ramanan (2012), with the landmarks of Sagonas et al. "
    "(2013), are for non-commercial research. This model holds none of their pictures."
)
HELEN_FOR_REPORTS = 170
"""Helen's last pictures by name, on which nothing is trained or tuned."""
LFW_TERMS = (
    "Labeled Faces in the Wild, by Huang, Ramesh, Berg and Learned-Miller (2007), also as aligned by Huang, "
    "Mattar, Lee and Learned-Miller (2012), is for research, and its photographs belong to their owners. "
    "This model holds none of them."
)
NEGATIVES_TERMS = (
    "Pictures without faces (model-labelled): Cloudinary's CID22, CC BY-SA 4.0; CLIC 2025, Unsplash licence; "
    "Kodak, unrestricted."
)
CALIBRATION_TERMS = (
    "Celebrities in Frontal-Profile, by Sengupta and others (2016), and the Georgia Tech Face Database, by "
    "Ara Nefian, are for research. This model holds none of their pictures.",
    "The Face Research Lab London Set, by DeBruine and Jones (2017), CC BY 4.0.",
    f"{samples.CREDIT}.",
)
_ROOTS = {"lfw-days": "lfw", "cfp-days": "cfp", "georgia-tech": "georgia_tech"}
_MOST_PEOPLE = 160
# Panels with shared and with varied conditions weigh about the same. Two copies of a set share its weight.
_WEIGHTS = {"london-side": 0.3, "lfw": 2.0, "lfw-colour": 2.0, "cfp": 3.0}


@dataclass(frozen=True)
class TrainingSources:
    muct: Path
    """The folder that holds MUCT's `jpg`."""
    data: Path
    """Holds `london/`, `negatives/` and `muct-landmarks.csv`."""
    helen: Path | None = None
    """Helen's training pictures, each with iBUG's `.pts` file beside it."""
    afw: Path | None = None
    lfw: Path | None = None
    lfw_colour: Path | None = None
    cfp: Path | None = None
    georgia_tech: Path | None = None
    london_side: Path | None = None

    def protocol(self, name: str) -> Protocol:
        return shipped_protocol(name, self.root(name))

    def root(self, protocol: str) -> Path:
        if protocol == "orl":
            return samples.sample_folder()
        if protocol in _ROOTS:
            return self._required_folder(_ROOTS[protocol])
        return self.data / "london" if protocol == "london" else self.muct

    @cached_property
    def training(self) -> Sequence[ListedPicture]:
        return self.protocol("muct-light").train

    def annotated(self) -> list[AnnotatedImage]:
        path = self.data / "muct-landmarks.csv"
        table = read_landmark_table(path)
        if missing := [sample.path.stem for sample in self.training if sample.path.stem not in table]:
            raise InputError(f"{path} has no landmarks for {missing[0]}. Use MUCT's whole table.")
        return [
            AnnotatedImage(sample.path, table[sample.path.stem], sample.subject) for sample in self.training
        ]

    def annotated_in_the_wild(self) -> dict[str, list[AnnotatedImage]]:
        """The annotated faces of Helen and AFW by database name, for those whose folders are given."""
        annotated = {}
        for name, folder, end in (("Helen", self.helen, -HELEN_FOR_REPORTS), ("AFW", self.afw, None)):
            if folder is not None:
                pictures = sorted(list_pictures(folder), key=lambda path: path.name)[:end]
                annotated[name] = [
                    AnnotatedImage(path, from_ibug(np.loadtxt(path.with_suffix(".pts")) - 1))
                    for path in pictures
                ]
        return annotated

    def negatives(self) -> list[Path]:
        return list_pictures(self.data / "negatives")

    def across_days(self, protocols: Sequence[str], colour_every: int) -> list[ListedPicture]:
        """The protocols' training pictures. Every `colour_every`-th of LFW's is in colour, or none for 0."""
        return [
            self._in_colour(each)
            if colour_every and name == "lfw-days" and not (row + 1) % colour_every
            else each
            for name in protocols
            for row, each in enumerate(self.protocol(name).train)
        ]

    @cached_property
    def panels(self) -> dict[str, Panel]:
        """The calibration panels, whose people are used for no training and no headline figure."""

        def dev(*protocols: str) -> list[ListedPicture]:
            listed = (each for name in protocols for each in self.protocol(name).groups["dev"].samples)
            return list({each.path: each for each in listed}.values())

        london = {each.subject for each in dev("london")}
        turned = [
            ListedPicture(path, path.name[:3], path.name)
            for path in sorted(self._required_folder("london_side").glob("neutral_*3quarter/*.jpg"))
            if path.name[:3] in london
        ]
        shared_condition = {
            "london": dev("london"),
            "london-side": [*dev("london"), *turned],
            "georgia-tech": dev("georgia-tech"),
            "orl": self.protocol("orl").train,
            "muct": dev("muct-light"),
        }
        varied_conditions = {
            "lfw": dev("lfw-days"),
            "lfw-colour": [*map(self._in_colour, dev("lfw-days"))],
            "cfp": dev("cfp-days"),
        }
        return {
            name: Panel(
                training_set(pictures), name in varied_conditions, seed, _MOST_PEOPLE, _WEIGHTS.get(name, 1.0)
            )
            for seed, (name, pictures) in enumerate((shared_condition | varied_conditions).items())
        }

    def _in_colour(self, picture: ListedPicture) -> ListedPicture:
        return replace(
            picture, path=self._required_folder("lfw_colour") / picture.path.parent.name / picture.path.name
        )

    def _required_folder(self, name: str) -> Path:
        if (folder := getattr(self, name)) is None:
            raise InputError(
                f"The systems need another database. Give its folder with --{name.replace('_', '-')}."
            )
        return Path(folder)
