import pytest

from bayestrouble.views.plots.plot import Plot


@pytest.fixture(autouse=True)
def raising_views(monkeypatch):
    """Views show an error in place of raising it, which would let a test miss it. They are closed afterwards."""
    errors, views, start = [], [], Plot.start
    monkeypatch.setattr(Plot, "show_error", lambda view, message: errors.append(message))
    monkeypatch.setattr(Plot, "start", lambda view, *controls: (views.append(view), start(view, *controls)))
    yield
    for view in views:
        view.close()
    assert errors == []
