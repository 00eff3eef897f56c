"""A real Chromium, and the page as a user works it."""

import os
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import from_debian, on_path

# Only a failure should reach this.
PATIENCE_MS = 60_000
_DISABLED_FEATURES = (
    # Each new profile would spend a second of processor time on an address bar that nobody sees.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess,"
    # From Playwright's own list, which this one replaces: what calls out, or gets in its way.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch"
)


@contextmanager
def chromium():
    program, environment = on_path("chromium", "chromium-browser", "google-chrome"), {}
    if not program:
        root = from_debian("chromium")
        program = root / "usr/lib/chromium/chromium"
        libraries = [*root.glob("lib/*-linux-gnu"), *root.glob("usr/lib/*-linux-gnu")]
        libraries += root.glob("usr/lib/*-linux-gnu/pulseaudio")
        fonts = root / "fonts.conf"
        fonts.write_text(
            '<fontconfig><include ignore_missing="yes">/etc/fonts/fonts.conf</include>'
            f"<dir>/usr/share/fonts</dir><dir>{root}/usr/share/fonts</dir>"
            f"<cachedir>{root}/font-cache</cachedir></fontconfig>"
        )
        environment = {"LD_LIBRARY_PATH": ":".join(map(str, libraries)), "FONTCONFIG_FILE": fonts}
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--disable-quic", f"--disable-features={_DISABLED_FEATURES}"],
            env={name: str(value) for name, value in {**os.environ, **environment}.items()},
        )


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def sign_in(page, url, key):
    page.goto(url)
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
    expect(link(page, "Ponder")).to_be_visible()


def send(page, question):
    """Types a question, and gives its turn."""
    box = page.get_by_role("textbox", name="Question")
    box.fill(question)
    before = page.get_by_role("article").count()
    box.press("Enter")
    return page.get_by_role("article").nth(before)


def ask(page, question):
    """Gives the question's turn once it has ended."""
    return ended(send(page, question))


def ended(turn):
    expect(link(turn, "Inspect")).to_be_visible()
    return turn


def drop(page, name):
    dragged = page.evaluate_handle("new DataTransfer()")
    dragged.evaluate("(it, name) => it.items.add(new File(['We met at noon.'], name))", name)
    page.dispatch_event("main", "drop", {"dataTransfer": dragged})


def exported(scope, label):
    scope.get_by_text("Export", exact=True).click()
    with scope.page.expect_download() as saving:
        button(scope, label).click()
    return saving.value
