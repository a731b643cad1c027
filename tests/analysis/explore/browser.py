"""The real command, and its page in a real headless browser."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

# -P, as for the installed command: the folder is not searched for modules.
ODDSMITH = [sys.executable, "-P", "-m", "analysis"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def environment(folder):
    """Unsaved work is kept beside the folder, and not among the user's own."""
    return os.environ | {"ODDSMITH_STATE": f"{folder}-state", "PYTHONPATH": str(Path(__file__).parents[3])}


@contextmanager
def served(folder, *arguments):
    """The address of `oddsmith explore`, which must then stop cleanly on Ctrl-C."""
    command = [*ODDSMITH, "explore", *map(str, arguments), "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, cwd=folder, env=environment(folder)) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield address
        finally:
            server.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            try:
                said = server.communicate(timeout=20)[1]
            finally:
                server.kill()
            print(said, file=sys.stderr)
        assert "Traceback" not in said
        assert server.returncode == 0 or os.name != "posix"


@contextmanager
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=QUIET).new_context()


def opened(running, address, width=1700):
    """A new tab. It keeps the `addresses` that it asks for, and its script `errors`."""
    page = running.new_page()
    page.set_viewport_size({"width": width, "height": 900})
    page.addresses, page.errors = [], []
    page.on("request", lambda request: page.addresses.append(request.url))
    page.on("websocket", lambda socket: page.addresses.append(socket.url))
    page.on("pageerror", lambda error: page.errors.append(error))
    page.goto(address)
    page.wait_for_function("window.did_handshake")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def control(page, name):
    """A parameter's control, found by the search box if its group is folded."""
    found, search = page.locator(f'.control[data-name="{name}"]'), page.get_by_label("Find")
    page.locator(".control").first.wait_for()
    # The page may still show the procedure before, and one with few controls has no search box.
    found.or_(search).filter(visible=True).first.wait_for()
    if not found.is_visible():
        search.fill(name)
    found.wait_for()
    return found


def slide(page, name, key):
    """Move a slider by one step, with an arrow key."""
    control(page, name).locator(".q-slider [tabindex='0'], .q-slider[tabindex='0']").first.press(key)


def end_of(page, words):
    """Put the editor's cursor at the end of the line that has these words."""
    page.locator(".cm-line", has_text=words).first.click()
    for _ in range(2):  # the first stops where a long line wraps
        page.keyboard.press("End")


def retype(page, words, erased, typed):
    """Replace the last letters of a line."""
    end_of(page, words)
    for _ in range(erased):
        page.keyboard.press("Backspace")
    page.keyboard.type(typed)
