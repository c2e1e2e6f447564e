import json
import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import FaceImage, InputError, Result, ScoreSet
from liv_gui.lecture.file import example_path, read_lecture, save_lecture
from liv_gui.lecture.steps import Lecture, LectureStep

RANDOM = np.random.default_rng(0)
FACE = FaceImage(RANDOM.integers(0, 256, (30, 20, 3), np.uint8), RANDOM.random((68, 2), np.float32))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["$face", "$file", "$result", "title", "page"]), inner, max_size=2)
    ),
)


def test_text_faces_and_scores_come_back_exactly_and_are_written_once(tmp_path):
    result = Result("mine", {"dev": ScoreSet.of([0.1, -2.5], [1 / 3])})
    controls = {"Face A": {"faces": [FACE]}, "Results": [result], "σ": 0.5}
    steps = (LectureStep("<b>Zoë</b> & 王", "Two\nlines", "decompose", controls),) * 2
    save_lecture(path := tmp_path / "a.livlecture", Lecture("Title", steps))
    first, second = read_lecture(path).steps
    assert (first.title, first.note, first.controls["σ"]) == ("<b>Zoë</b> & 王", "Two\nlines", 0.5)
    assert first.faces == second.faces and len(json.loads(path.read_bytes())["faces"]) == 1
    assert np.array_equal(first.faces[0].image, FACE.image)
    assert np.array_equal(first.faces[0].points, FACE.points)
    assert first.controls["Results"][0].groups["dev"].scores.tolist() == [0.1, -2.5, 1 / 3]


def test_a_face_goes_with_all_that_describes_it():
    people = {
        "People": {"Ann": [{"face": FACE, "occasion": ["her camera", 1.0]}]},
        "Face A": {"faces": [FACE]},
    }
    (step,) = Lecture("", (LectureStep("", "", "live", people),)).without({FACE}).steps
    assert step.controls == {"People": {"Ann": []}, "Face A": {"faces": []}}


def test_files_are_found_when_the_lecture_moves_with_them_or_without_them(tmp_path):
    def found(path):
        return read_lecture(path).steps[0].source["files"][0]

    (clip := tmp_path / "old" / "clips" / "a.mp4").parent.mkdir(parents=True)
    clip.touch()
    save_lecture(
        path := tmp_path / "old" / "a.livlecture",
        Lecture("", (LectureStep("", "", "live", {}, {"files": [clip]}),)),
    )
    assert found(shutil.copy(path, tmp_path / "alone.livlecture")) == clip
    (tmp_path / "old").rename(tmp_path / "new")
    assert found(tmp_path / "new" / "a.livlecture") == tmp_path / "new" / "clips" / "a.mp4"
    (tmp_path / "a.mp4").touch()
    assert found(tmp_path / "alone.livlecture") == tmp_path / "a.mp4"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lecture_that_notepad_saved_is_the_same(tmp_path, encoding):
    text = example_path().read_text(encoding="utf-8").replace("\n", "\r\n")
    (path := tmp_path / "a.livlecture").write_bytes(text.encode(encoding))
    assert [*map(vars, read_lecture(path).steps)] == [*map(vars, read_lecture(example_path()).steps)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged or is not a lecture"),
        (b'{"format": "liv-run", "version": 1}', "its format is 'liv-run'"),
        (b'{"format": "liv-lecture", "version": 3}', "newer LIV Studio .lecture format 3"),
        (
            b'{"format": "liv-lecture", "version": 1, "steps": [{"title": "A"}]}',
            "step 1 needs a title and a page",
        ),
    ],
)
def test_a_file_that_is_no_lecture_is_explained(tmp_path, content, message):
    (path := tmp_path / "a.livlecture").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_lecture(path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["version", "steps", "faces", "results", "controls", "source"]), VALUES)
def test_any_value_anywhere_gives_a_lecture_or_a_message(tmp_path, place, value):
    step = {"title": "A", "page": "live", place: value}
    stored = {"format": "liv-lecture", "version": 1, "steps": [step], place: value}
    (path := tmp_path / "a.livlecture").write_text(json.dumps(stored))
    try:
        assert all(isinstance(step.controls, dict) for step in read_lecture(path).steps)
    except InputError as error:
        assert "a.livlecture" in str(error)
