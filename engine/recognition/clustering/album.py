"""Unlabelled photos, from their files to groups that can be enrolled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import realpath
from pathlib import Path
from typing import Self

from engine.acquisition.listing import LeftOut, list_files
from engine.acquisition.pictured import first_faces
from engine.gallery import Sample
from engine.progress import Progress, ProgressStep, silent
from engine.recognition.clustering.partition import Clustering, check_count, cluster_faces
from engine.systems.conditions import Condition
from engine.systems.system import System
from engine.vision.localiser import Localiser


@dataclass(frozen=True, eq=False)
class Album:
    photos: Mapping[Path, Sample] = field(default_factory=dict)
    left_out: tuple[LeftOut, ...] = ()
    remarks: tuple[str, ...] = ()
    """On the photos that were added last: those that were turned, or have several faces."""

    def adding(self, paths: Sequence[Path], localiser: Localiser, progress: Progress = silent) -> Self:
        """With these pictures too, unless they are here already."""
        listed, known = list_files(paths, videos=False), set(map(realpath, self.photos))
        new = [file for file in listed.files if realpath(file) not in known]
        check_count(len(known) + len(new))
        acquired = first_faces(replace(listed, files=new), localiser, progress=progress)
        found = {
            path: Sample(each.kept[0], localiser.fingerprint, path.name, occasion=each.occasion)
            for path, each in acquired.found.items()
        }
        left_out = {x.path: x for x in (*self.left_out, *acquired.left_out) if x.path not in found}
        return type(self)({**self.photos, **found}, tuple(left_out.values()), tuple(acquired.remarks))

    def without(self, samples: Sequence[Sample]) -> Self:
        return replace(self, photos={path: own for path, own in self.photos.items() if own not in samples})

    def clustered(
        self, system: System, progress: Progress = silent, condition: str = Condition.AUTO
    ) -> Clustering:
        """Its indices are those of `photos`."""
        features = []
        for done, sample in enumerate(self.photos.values()):
            progress(ProgressStep("Describing faces", done, len(self.photos)))
            features.append(system.features(sample.face, sample.occasion))
        return cluster_faces(system, features, progress, condition)
