import sys

import pytest

from engine.gallery import Gallery
from tests.engine.gallery.generated import noise_samples


@pytest.fixture
def gallery(tmp_path):
    with Gallery(tmp_path / f"klass #1 é%41{'?' * (sys.platform != 'win32')}.livgallery") as gallery:
        gallery.enrol("Ann", noise_samples(1, 3, session="clip", origin="ann.mkv", localiser="abc"))
        gallery.enrol("Bo", noise_samples(2))
        yield gallery
