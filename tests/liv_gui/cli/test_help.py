import pytest

from liv_gui.cli.main import main


def test_a_command_s_help_says_what_it_does(capsys):
    with pytest.raises(SystemExit):
        main(["landmarks", "--help"])
    assert "\n\nFind faces and their 68 landmarks.\n" in capsys.readouterr().out
