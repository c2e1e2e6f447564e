"""Every exported name has a NumPy-style docstring, and its example runs."""

import doctest
import inspect
import re

import pytest

import engine


@pytest.mark.parametrize("name", engine.__all__)
def test_the_docstring_describes_the_parameters_and_has_an_example_that_runs(
    name, att_faces, tmp_path, monkeypatch
):
    exported = getattr(engine, name)
    sections = set(re.findall(r"^(\w+)\n-{3,}$", inspect.cleandoc(exported.__doc__), re.MULTILINE))
    assert "Examples" in sections
    is_error = inspect.isclass(exported) and issubclass(exported, Exception)
    if not is_error and inspect.signature(exported).parameters:
        assert sections & {"Parameters", "Attributes"}
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(exported, name, globs={}):
        runner.run(example)
    assert runner.tries and not runner.failures
