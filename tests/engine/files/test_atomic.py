import errno
import itertools
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from engine.errors import InputError, StorageError
from engine.files import privacy
from engine.files.atomic import replacing, replacing_folder, tidy, write_bytes
from engine.files.guard import guarding, note_inputs
from engine.gallery import Gallery
from tests.engine.gallery.generated import noise_samples


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_bytes(tmp_path / "file", b"old")
    with pytest.raises(KeyError), replacing(tmp_path / "file") as scratch:
        scratch.write_bytes(b"half")
        raise KeyError
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def fill(folder, files):
    for name, text in files.items():
        write_bytes(folder / name, text.encode())


def test_a_write_clears_away_what_a_killed_one_left_and_not_what_a_live_one_has(tmp_path):
    code = (
        "import sys, pathlib; from engine.files.atomic import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1], 'export.livpeople'), private=True) as scratch:\n"
        "    scratch.write_text('faces'); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as writer:
        writer.stdout.readline()
        (tmp_path / ".partial-0123456789ab.livpeople").write_text("of the first release")
        fill(tmp_path, {".partial-notes": "mine"})
        assert set(contents(tmp_path).values()) == {"faces", "", "mine"}
        writer.kill()
    fill(tmp_path, {"other": "new"})
    assert contents(tmp_path) == {".partial-notes": "mine", "other": "new"}


@pytest.mark.parametrize(
    ("number", "remedy", "no_remedy"), [(errno.EACCES, "Excel", "space"), (errno.ENOSPC, "space", "Excel")]
)
def test_a_file_in_use_is_told_from_a_full_disk(tmp_path, monkeypatch, number, remedy, no_remedy):
    monkeypatch.setattr(Path, "replace", Mock(side_effect=OSError(number, "It failed")))
    with pytest.raises(StorageError, match=remedy) as refusal:
        write_bytes(tmp_path / "results.csv", b"")
    assert no_remedy not in str(refusal.value)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_device_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StorageError, match="a folder or a device"):
        write_bytes(tmp_path / "pipe", b"")
    assert (tmp_path / "pipe").is_fifo()


def test_on_windows_a_private_file_gets_its_own_access_list_while_it_is_empty(tmp_path, monkeypatch):
    calls = []

    def run(command, **_):
        calls.append((Path(command[0]).name, Path(command[1]).stat().st_size, *command[2:]))

    monkeypatch.setattr(privacy, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(privacy, "subprocess", SimpleNamespace(run=run, CREATE_NO_WINDOW=0))
    monkeypatch.setenv("USERDOMAIN", "CAMPUS")
    monkeypatch.setenv("LOGNAME", "zoe")
    write_bytes(tmp_path / "table", b"figures")
    write_bytes(tmp_path / "export", b"faces", private=True)
    with Gallery(tmp_path / "gallery") as gallery:
        gallery.enrol("Ana", noise_samples(1))
    assert calls == 2 * [("icacls.exe", 0, "/inheritance:r", "/grant:r", "CAMPUS\\zoe:F")]


THEIRS = {"notes.txt": "mine", "slides/1.txt": "mine", "other/eval": "another system's"}
OLD = {"run": "old", "a/dev": "old", "a/eval": "old", "report": "old", "c/d/dev": "old"}
NEW = {"run": "new", "a/dev": "new", "b/dev": "new"}


def replace_run(folder):
    with replacing_folder(folder, [folder / name for name in OLD]) as staged:
        fill(staged, NEW)


def test_a_folder_gets_the_new_run_loses_the_old_and_keeps_the_rest(tmp_path):
    out = tmp_path / "out"
    fill(out, OLD | THEIRS)
    before = out.stat()
    replace_run(out)
    assert contents(out) == NEW | THEIRS and not (out / "c").exists()
    assert list(tmp_path.iterdir()) == [out]
    assert os.path.samestat(before, out.stat()), "a shell that stands in it would be stranded"


def test_a_link_to_the_folder_stays_a_link(tmp_path, symlink):
    fill(tmp_path / "out", OLD)
    symlink(tmp_path / "link", "out")
    replace_run(tmp_path / "link")
    assert contents(tmp_path / "out") == NEW and (tmp_path / "link").is_symlink()


def test_the_working_folder_stays_the_working_folder(tmp_path, monkeypatch):
    fill(tmp_path, OLD)
    monkeypatch.chdir(tmp_path)
    with guarding([Path()]):
        replace_run(Path())
    assert contents(Path()) == NEW


def test_a_failed_run_and_one_that_would_remove_an_input_change_nothing(tmp_path):
    fill(tmp_path, OLD)
    with pytest.raises(KeyError), replacing_folder(tmp_path) as staged:
        fill(staged, NEW)
        raise KeyError
    with guarding(), pytest.raises(InputError, match="one of the inputs"):
        note_inputs(tmp_path / "a/eval")
        replace_run(tmp_path)
    assert contents(tmp_path) == OLD


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_before_any_step_leaves_one_run(tmp_path):
    def die_at(step):
        steps = itertools.count()
        changes = {"os.rename", "os.remove", "os.rmdir", "os.link", "os.mkdir"}
        sys.addaudithook(lambda event, _: event in changes and next(steps) == step and os._exit(9))

    for step in itertools.count():
        folder = tmp_path / str(step) / "out"
        fill(folder, OLD | THEIRS)
        if not (child := os.fork()):
            try:
                die_at(step)
                replace_run(folder)
            finally:
                os._exit(0)
        killed = os.waitpid(child, 0)[1]
        seen = {name: text for name, text in contents(folder).items() if not name.startswith(".")}
        assert THEIRS.items() <= seen.items() and not {"old", "new"} <= set(seen.values())
        tidy(folder)
        assert contents(folder) in (OLD | THEIRS, NEW | THEIRS)
        assert list(folder.parent.iterdir()) == [folder]
        if not killed:
            break
    assert step > 20 and contents(folder) == NEW | THEIRS
