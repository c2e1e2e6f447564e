import pytest

_PATIENCE_MILLISECONDS = 120_000  # a kernel may have to be compiled first


@pytest.fixture
def until(qtbot):
    """Let the window run until a condition holds."""
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=_PATIENCE_MILLISECONDS)
