"""Strangers who share something with the enrolled face, through the commands and with their defaults."""

import json

import pytest

from liv_gui.cli.main import main


@pytest.fixture
def claim(shared_data, capsys):
    def answer(enrolled, probe, *options):
        assert main(["enrol", "Ada", str(shared_data / enrolled), *options]) == 0
        capsys.readouterr()
        main(["verify", "Ada", str(shared_data / probe), "--json"])
        return json.loads(capsys.readouterr().out)

    return answer


@pytest.mark.parametrize(
    ("enrolled", "probe"),
    [
        ("london/137/neutral.jpg", "london/114/smiling.jpg"),
        ("london/139/neutral.jpg", "inputs/strangers/122-dim.jpg"),
        ("inputs/strangers/029-spectacles.jpg", "inputs/strangers/012-spectacles.jpg"),
    ],
)
def test_a_shared_ancestry_another_exposure_and_shared_spectacles_get_nobody_in(claim, enrolled, probe):
    assert claim(enrolled, probe)["probability"] < 0.9


def test_shared_blur_gets_nobody_in_and_is_named(claim):
    answer = claim("inputs/strangers/029-blurred.jpg", "inputs/strangers/012-blurred.jpg", "--keep-poor")
    assert answer["probability"] < 0.9 and "blurred" in answer["weak"]


def test_a_very_blurred_probe_of_the_right_person_is_not_rejected(claim):
    answer = claim("london/002/neutral.jpg", "inputs/strangers/002-very-blurred.jpg")
    assert answer["probability"] > 0.1 and "blurred" in answer["weak"]
