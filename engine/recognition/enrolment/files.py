"""Enrolment from pictures, videos and folders, with an account of what was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from engine.acquisition.finding import Sighting, contenders, find_in_file
from engine.acquisition.listing import Acquired, LeftOut, list_files
from engine.acquisition.orientation import turning_note
from engine.errors import InputError
from engine.files.databases.protocol import name_some
from engine.files.media.containers import is_video
from engine.files.media.images import folder_entries, is_picture, is_unread_picture, subfolders
from engine.gallery import Gallery, Sample
from engine.gallery.values import checked_name
from engine.progress import Progress, ProgressStep, silent
from engine.recognition.enrolment.collector import Collector
from engine.recognition.enrolment.quality import FailureToEnrol, advice_on, assess
from engine.vision.localiser import Localiser

_MOST_CHOICES = 8  # only a clip's longest tracks are offered: the rest are passers-by or fragments
_SAMPLES_PER_BATCH = 1000  # bounds the memory, and the work that a stopped run loses


@dataclass(frozen=True, eq=False)
class Gathered:
    samples: list[Sample] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Notes on the pictures that were rotated upright."""


@dataclass(frozen=True, eq=False)
class FolderReport:
    """The samples that each person gained, and what was left out of each person's folder."""

    enrolled: dict[str, int] = field(default_factory=dict)
    left_out: list[tuple[str, LeftOut]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def gather(paths: Sequence[Path], localiser: Localiser, progress: Progress = silent) -> Gathered:
    """One person's samples from pictures, videos, and folders of them. Nothing is stored."""
    listed = list_files(paths)
    acquired = Acquired[list[Sample]](listed.left_out)
    for done, path in enumerate(listed.files):
        report = partial(progress, ProgressStep("Finding faces", done, len(listed.files)))
        with acquired.reading(path):
            sightings = find_in_file(path, localiser, on_frame=report)
            if is_video(path):
                taken = _from_video(path, sightings, localiser.fingerprint)
            else:
                (sighting,) = sightings
                if sighting.turns:
                    acquired.remarks.append(turning_note(path, sighting.turns))
                taken = _from_picture(path, sighting, localiser.fingerprint)
            if isinstance(taken, LeftOut):
                acquired.left_out.append(taken)
            else:
                acquired.found[path] = taken
    samples = [sample for of_file in acquired.found.values() for sample in of_file]
    return Gathered(samples, acquired.left_out, acquired.remarks)


def enrol_folders(
    gallery: Gallery, folder: Path, localiser: Localiser, *, add: bool = False, progress: Progress = silent
) -> FolderReport:
    """Enrol each subfolder under its name. Those already enrolled are left out, unless `add` is set.

    Whole people are stored in batches of about a thousand samples, so a stopped run can be resumed.
    """
    folders = subfolders(folder)
    if not folders:
        raise InputError(
            f"{folder} has no subfolders. Put each person's pictures in a folder with their name."
        )
    report = FolderReport()
    files = (entry for entry in folder_entries(folder) if entry.is_file())
    if loose := [
        file.name for file in files if is_picture(file) or is_unread_picture(file) or is_video(file)
    ]:
        reason = f"Files that are in no person's folder were ignored: {name_some(loose)}"
        report.left_out.append(("", LeftOut(folder, reason)))
    waiting: list[tuple[Path, list[Sample]]] = []
    for done, subfolder in enumerate(folders):
        step = ProgressStep("Enrolling", done, len(folders))
        try:
            checked_name(subfolder.name) if add else gallery.check_new_name(subfolder.name)
            gathered = gather([subfolder], localiser, lambda _: progress(step))  # noqa: B023
        except InputError as error:
            gathered = Gathered(left_out=[LeftOut.of(subfolder, error)])
        report.left_out.extend((subfolder.name, left) for left in gathered.left_out)
        report.remarks.extend(gathered.remarks)
        waiting += [(subfolder, gathered.samples)] if gathered.samples else []
        if waiting and (
            subfolder is folders[-1] or sum(len(samples) for _, samples in waiting) >= _SAMPLES_PER_BATCH
        ):
            with gallery.batch(f"Enrol from {folder.name}"):
                _store(gallery, waiting, add, report)
            waiting = []
    return report


def store_samples(gallery: Gallery, name: str, samples: Sequence[Sample], *, add: bool) -> list[int]:
    """Enrol a new person, or with `add`, extend the person of that name if there is one."""
    return gallery.add_samples(name, samples) if add and name in gallery else gallery.enrol(name, samples)


def _store(
    gallery: Gallery, people: list[tuple[Path, list[Sample]]], add: bool, report: FolderReport
) -> None:
    for subfolder, samples in people:
        try:
            report.enrolled[subfolder.name] = len(store_samples(gallery, subfolder.name, samples, add=add))
        except InputError as error:  # two folders with one name, or a name that was taken meanwhile
            report.left_out.append((subfolder.name, LeftOut.of(subfolder, error)))


def _from_picture(path: Path, sighting: Sighting, localiser: str) -> list[Sample] | LeftOut:
    assessments = [assess(sighting.image, face) for face in contenders(sighting.faces)]
    choices = [
        [Sample(assessment.face, localiser, path.name, occasion=sighting.occasion)]
        for assessment in assessments
    ]
    fault = (
        assessments[0].fault
        if len(assessments) == 1
        else FailureToEnrol.SEVERAL
        if assessments
        else FailureToEnrol.NO_FACE
    )
    return choices[0] if fault is None else LeftOut(path, advice_on(fault), choices)


def _from_video(path: Path, sightings: Iterator[Sighting], localiser: str) -> list[Sample] | LeftOut:
    first = next(sightings)
    collector = partial(Collector, localiser, path.name, first.occasion)
    alone = collector()
    by_track: dict[int | None, tuple[float, Collector]] = {}
    for sighting in chain([first], sightings):
        if alone.offer(sighting.image, sighting.faces, sighting.seconds).skipped is FailureToEnrol.SEVERAL:
            for face in contenders(sighting.faces):
                fresh = (face.box.x, collector())
                by_track.setdefault(face.track, fresh)[1].offer(sighting.image, [face], sighting.seconds)
    if alone.usable > alone.skipped[FailureToEnrol.SEVERAL]:
        return alone.samples()
    longest = sorted(by_track.values(), key=lambda pair: -pair[1].usable)[:_MOST_CHOICES]
    choices = [
        of_track.samples() for _, of_track in sorted(longest, key=lambda pair: pair[0]) if of_track.usable
    ]
    return LeftOut(path, advice_on(FailureToEnrol.SEVERAL if choices else alone.obstacle), choices)
