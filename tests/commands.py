"""Running `liv` in a test, and reading what it draws."""

import json
from xml.etree import ElementTree

from liv_gui.cli.main import main


def command_runner(capsys):
    """`run(words, *more, status=0)` gives the JSON if `words` ask for it, or else both outputs."""

    def run(words, *more, status=0):
        try:
            ended = main([*words.split(), *map(str, more)])
        except SystemExit as error:
            ended = error.code
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return json.loads(printed.out) if "--json" in words and not status else printed

    return run


def svg_texts(path):
    return [each.text for each in ElementTree.parse(path).iterfind(".//{*}text")]
