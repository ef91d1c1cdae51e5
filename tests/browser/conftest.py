import pytest

from tests.browser.lab import Lab
from tests.browser.pages import Tab, chromium
from tests.browser.server import serving


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(cmdstan, tmp_path_factory):
    """The Jupyter server. Its kernels can compile Stan programs."""
    with serving(tmp_path_factory.mktemp("jupyter")) as running:
        yield running


@pytest.fixture(scope="session")
def session_lab(browser, server):
    """JupyterLab, for module fixtures that open one notebook for several tests. Tests themselves take `lab`."""
    opened = Lab(browser, server)
    yield opened
    if opened.kernel:
        opened.kernel.close()


@pytest.fixture
def lab(session_lab):
    """JupyterLab. The notebook stays open until the next `lab.open`; an error in the page fails the test."""
    yield session_lab
    session_lab.assert_no_errors()


@pytest.fixture
def tab(browser):
    """An empty tab, for pages that need no Jupyter."""
    opened = Tab(browser)
    yield opened
    opened.page.close()
    opened.assert_no_errors()
