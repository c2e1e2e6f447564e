"""What `verify` and `identify` say of prints and heads."""

from tests.commands import command_runner
from tests.staging import turning, write_clip


def test_a_clip_is_flat_or_solid_and_a_picture_neither(capsys, tmp_path, att_faces, att_face):
    run, picture = command_runner(capsys), att_faces / "s3" / "1.pgm"
    run("enroll Ann", picture)
    frames = {kind: turning(att_face("s3", 1), kind) for kind in ("flat", "solid")}
    frames["unknown"] = frames["solid"][:1] * 30
    clips = {kind: write_clip(tmp_path / f"{kind}.avi", own, 1, 30) for kind, own in frames.items()}
    for command in ("verify Ann --json", "identify --json"):
        found = {kind: run(command, clip)["presentation"] for kind, clip in clips.items()}
        assert [each["verdict"] for each in found.values()] == list(clips)
        assert found["flat"]["llr"] < found["unknown"]["llr"] < found["solid"]["llr"]
        assert run(command, picture)["presentation"] is None
    together = run("verify Ann --json", clips["solid"], clips["flat"], picture)
    assert (together["decision"], together["presentation"]["verdict"]) == ("accept", "flat")
    assert "flat picture" in run("verify Ann", clips["flat"]).out
    assert "flat picture" in run("identify", clips["flat"]).err
