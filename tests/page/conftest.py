import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.browser import PATIENCE_MS, chromium, sign_in


# Not for the whole session: while Playwright runs, no async test can.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """A new browser profile. A script error, a policy violation or a stray request fails it."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        faults, urls = [], []
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        context.on("request", lambda request: urls.append(request.url))
        yield context.new_page()
    assert not faults
    assert [url for url in urls if url.startswith("http") and "//127.0.0.1:" not in url] == []
    assert [url for url in urls if "-key" in url] == []


@pytest.fixture
def enter(tab):
    """Signs in to an organisation of the shared server, and gives the page."""

    def enter(organisation, user="ada"):
        sign_in(tab, organisation.server.url, organisation.key(user))
        return tab

    return enter


@contextmanager
def _site(folder):
    (folder / "index.html").write_text("<!doctype html><title>Another site</title>")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def listed_site(tmp_path_factory):
    with _site(tmp_path_factory.mktemp("site")) as origin:
        yield origin


@pytest.fixture
def unlisted_site(tmp_path):
    with _site(tmp_path) as origin:
        yield origin
