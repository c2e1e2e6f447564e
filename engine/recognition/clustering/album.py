"""An album of unlabelled photos: reading their faces, and clustering them into people to enrol."""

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
    """Notes on the photos added last: which were rotated, and which have several faces."""

    def adding(self, paths: Sequence[Path], localiser: Localiser, progress: Progress = silent) -> Self:
        """A copy of the album with these pictures added. Pictures that it already has are skipped."""
        listed, known = list_files(paths, videos=False), set(map(realpath, self.photos))
        new = [file for file in listed.files if realpath(file) not in known]
        check_count(len(known) + len(new))
        acquired = first_faces(replace(listed, files=new), localiser, progress=progress)
        added = {
            path: Sample(followed.samples[0], localiser.fingerprint, path.name, occasion=followed.occasion)
            for path, followed in acquired.found.items()
        }
        left_out = {x.path: x for x in (*self.left_out, *acquired.left_out) if x.path not in added}
        return type(self)({**self.photos, **added}, tuple(left_out.values()), tuple(acquired.remarks))

    def without(self, samples: Sequence[Sample]) -> Self:
        return replace(
            self, photos={path: sample for path, sample in self.photos.items() if sample not in samples}
        )

    def clustered(
        self, system: System, progress: Progress = silent, condition: str = Condition.AUTO
    ) -> Clustering:
        """Cluster the photos. The result's indices follow the order of `photos`."""
        features = []
        for done, sample in enumerate(self.photos.values()):
            progress(ProgressStep("Describing faces", done, len(self.photos)))
            features.append(system.features(sample.face, sample.occasion))
        return cluster_faces(system, features, progress, condition)
