"""Files of every released format, made from generated pictures, which every later version must open.

Never change those files. For a new format, run `python -m tests.releases.test_stored_files FOLDER`.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from engine.evaluation.results.result import Result
from engine.evaluation.results.saved_runs import read_run, save_run
from engine.files.media.occasion import Occasion
from engine.files.scores.score_set import CLAIMED, Column, ScoreSet
from engine.gallery import Gallery, Person, Sample
from engine.gallery.archive import export_people, import_people
from engine.systems.contract import TrainingSet
from engine.systems.registry import load_system
from engine.training.calibration_trials import calibrate
from engine.training.learning import train_system
from engine.vision.face import FaceImage
from liv_gui.lecture.file import example_path, read_lecture, save_lecture
from liv_gui.lecture.steps import Lecture, LectureStep
from tests.engine.gallery.generated import contents, essence
from tests.releases.pinning import VERSIONS

PEOPLE = [Person("Zoë", 2, 1.0), Person("李 <b>", 2, 2.5)]


def waves(person, shot):
    """A pattern that belongs to the person, under a fainter one that belongs to the shot."""
    y, x, colour = np.indices((24, 24, 3))
    own, passing = ((x * (key + 1) + y * (3 * key % 7) + 5 * colour) % 16 for key in (person, 9 + shot))
    points = np.arange(136, dtype=np.float32).reshape(68, 2) % 23 + 0.25
    return FaceImage((30 + 10 * own + 2 * passing).astype(np.uint8), points, aligned=True)


def samples_of(person):
    return [
        Sample(waves(person, shot), "0123abcd", "été.mkv", "clip", corrected=shot == 1) for shot in (0, 1)
    ]


def dated_samples():
    occasions = (Occasion("Caméra 7", 1.7e9), Occasion("video ab12"), Occasion())
    return [Sample(waves(2, shot), session=f"{shot}", occasion=each) for shot, each in enumerate(occasions)]


def room(people):
    shots = [(person, shot) for person in people for shot in range(3)]
    return TrainingSet([waves(*each) for each in shots], [str(person) for person, _ in shots])


def expected():
    return {person: [essence(each) for each in samples_of(number)] for number, person in enumerate(PEOPLE)}


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
class TestEveryVersion:
    def test_the_gallery_is_read_and_changed(self, folder, tmp_path):
        with Gallery(shutil.copy(folder / "people.livgallery", tmp_path)) as gallery:
            assert contents(gallery) == expected()
            gallery.merge(PEOPLE[1].name, "zoë")
            assert gallery.people() == [Person("Zoë", 4, 1.0)]

    def test_the_export_is_imported(self, folder):
        with Gallery() as gallery:
            import_people(gallery, folder / "people.livpeople")
            assert contents(gallery) == expected()

    def test_the_model_tells_its_people_apart(self, folder):
        system = load_system(folder / "liv-plda.livmodel")
        people = system.stack([system.enrol(system.describe(waves(person, 0))) for person in range(4)])
        found = [system.score(people, system.describe(waves(person, 1))).llr.argmax() for person in range(4)]
        assert (system.calibrated, found) == (True, [0, 1, 2, 3])

    def test_the_run_keeps_its_scores_and_record(self, folder):
        (result,) = read_run(folder / "run.livrun")
        assert (result.name, result.record, list(result.groups)) == ("李 <b>", {"Seed": "7"}, ["dev", "eval"])
        scores = result.groups["eval"]
        np.testing.assert_array_equal(scores.scores, [-1.5, np.nan, 2.25])
        assert (scores.genuine.tolist(), scores.columns[CLAIMED][2]) == ([False, False, True], "Zoë")


@pytest.mark.parametrize("folder", VERSIONS[1:], ids=lambda folder: folder.name)
class TestFromTheSecondVersion:
    def test_samples_keep_their_occasions(self, folder, tmp_path):
        wanted = [[essence(each) for each in dated_samples()]]
        with Gallery(shutil.copy(folder / "dated.livgallery", tmp_path)) as gallery, Gallery() as imported:
            import_people(imported, folder / "dated.livpeople")
            assert list(contents(gallery).values()) == list(contents(imported).values()) == wanted

    def test_the_lecture_keeps_its_face_scores_and_file(self, folder):
        lecture = read_lecture(folder / "own.livlecture")
        (step,) = lecture.steps
        assert (lecture.title, step.title, step.note) == ("Zoë <b>", "李", "One\nTwo")
        np.testing.assert_array_equal(step.faces[0].image, waves(0, 0).image)
        np.testing.assert_array_equal(step.controls["results"][0].groups["eval"].scores, [-1.5, np.nan, 2.25])
        assert step.source == {"file": folder / "run.livrun"}

    def test_the_example_lecture_is_read(self, folder):
        steps = read_lecture(folder / "example.livlecture").steps
        assert [step.page for step in steps[:4]] == ["live", "live", "models", "decompose"]


def result():
    claimed = {CLAIMED: Column.of(["a", "a", "Zoë"])}
    scores = ScoreSet(np.array([-1.5, np.nan, 2.25]), np.array([False, False, True]), claimed)
    return Result("李 <b>", {"dev": scores, "eval": scores}, {"Seed": "7"})


def write_fixtures(folder):
    save_run(folder / "run.livrun", [result()])
    controls = {"face_a": [waves(0, 0)], "results": [result()]}
    step = LectureStep("李", "One\nTwo", "decompose", controls, {"file": folder.absolute() / "run.livrun"})
    save_lecture(folder / "own.livlecture", Lecture("Zoë <b>", (step,)))
    shutil.copy(example_path(), folder)
    with Gallery(folder / "dated.livgallery") as gallery:
        gallery.enrol("Zoë", dated_samples())
        export_people(gallery, folder / "dated.livpeople")
    with Gallery(folder / "people.livgallery") as gallery:
        for number, person in enumerate(PEOPLE):
            ids = gallery.enrol(person.name, samples_of(number))
            gallery.set_prior(person.name, person.prior)
            gallery.store_descriptions("key", dict.fromkeys(ids, np.ones(3)))
        export_people(gallery, folder / "people.livpeople")
    system = train_system("liv-plda", room(range(4)), {"identity_factors": 3, "noise_factors": 1, "basis": 4})
    calibrate(system, [room(range(4, 8))]).save(folder / "liv-plda.livmodel")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
