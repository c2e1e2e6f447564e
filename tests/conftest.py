"""Every test runs offscreen, on one BLAS thread, in a home of its own."""

import ctypes
import functools
import gc
import os
import platform
from contextlib import suppress
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import hypothesis
import psutil
import pytest

from liv_gui.workers.memory import tune_allocator

tune_allocator()  # as the program does, or each worker thread would keep the most that it ever used
hypothesis.settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("quick")

_GROWTH_BYTES = 150 << 20


@pytest.fixture(scope="session")
def free_garbage():
    """Frees what earlier tests left, once the process has grown: a full collection is too slow for each test.

    A closed window lies in reference cycles with its systems and pictures, up to 700 MB in a few objects.
    Python starts a collection by the number of objects, so many windows would pile up.
    """
    process = psutil.Process()
    settled = process.memory_info().rss

    def free():
        nonlocal settled
        if process.memory_info().rss > settled + _GROWTH_BYTES:
            gc.unfreeze()  # a window that is opened as the program opens it freezes all objects
            gc.collect()
            if platform.libc_ver()[0] == "glibc":  # which keeps freed memory unless it is told
                ctypes.CDLL(None).malloc_trim(0)
            settled = process.memory_info().rss

    return free


@pytest.fixture(autouse=True)
def without_earlier_garbage(free_garbage):
    free_garbage()


@pytest.fixture(autouse=True)
def liv_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LIV_HOME", str(home))
    return home


@pytest.fixture
def symlink():
    """`symlink(link, target)` makes one, or skips the test."""

    def make(link, target):
        link = Path(link)
        with suppress(OSError):
            link.symlink_to(target, (link.parent / target).is_dir())
        if not link.is_symlink():
            pytest.skip("this system makes no symbolic links")

    return make


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the reference data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def att_faces(tmp_path_factory):
    """The folder of AT&T's faces: `s1/1.pgm` to `s40/10.pgm`."""
    from engine.files.databases.samples import sample_folder

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIV_HOME", str(tmp_path_factory.mktemp("samples")))
        return sample_folder()


@pytest.fixture(scope="session")
def att_face(att_faces):
    """`att_face("s3", 1)` is that picture's face, with automatic landmarks."""
    from engine import FaceImage, Localiser, read_image

    @functools.cache
    def located(person, number):
        image = read_image(att_faces / person / f"{number}.pgm")
        return FaceImage.cut(image, Localiser.shipped().locate(image)[0].points)

    return located
