"""The page in a real browser, as a designer uses it."""

import json
import os
import socket
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import analysis
from analysis.explore.browser.alarm import QUIET
from tests.analysis.explore.browser import (
    ODDSMITH,
    browser,
    chromium,
    control,
    environment,
    opened,
    press,
    retype,
    served,
    slide,
)
from tests.analysis.explore.heist import GUARDS, HEIST, escapes, shown
from tests.optional import needs

HEADLINE = ".results:not(.stale) .headline b"
MARKUP = "<img src=x onerror=alert(1)> `${a}` {{ 1 + 1 }} </script>"
SLOW = """
@procedure
def marathon(laps=50000):
    a, b, c = 0, 0, 0
    for _ in range(laps):
        a, b, c = (a + roll("d1000")) % 9973, (b + a * roll("d1000")) % 9967, (c + a * b) % 9949
    return {"far": c}
"""


@pytest.fixture(scope="module")
def running():
    needs("playwright")
    if not chromium():
        (pytest.fail if os.environ.get("ODDSMITH_FULL_TESTS") else pytest.skip)("There is no chromium on PATH.")
    with browser() as started:
        yield started


@pytest.fixture(scope="module")
def expect(running):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for the tests that need no restart: its folder, and the gallery's address."""
    folder = tmp_path_factory.mktemp("games")
    (folder / "random.py").write_text("raise SystemExit('A file of the folder was run.')")
    with served(folder) as address:
        yield folder, address


def headlines(page):
    return page.locator(HEADLINE)


def downloaded(page, name, folder):
    with page.expect_download(timeout=120_000) as download:
        page.get_by_text(name).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_new_game_is_written_tuned_printed_and_guarded(running, expect, shared, tmp_path):
    folder, address = shared
    page = opened(running, address)
    page.get_by_role("button", name="New game").click()
    page.get_by_label("Name").fill("Heist")
    page.keyboard.press("Enter")
    expect(page.locator(".headlines h2")).to_have_text("Average rounds")
    page.locator(".cm-content").fill(HEIST)
    expect(page.locator(".cm-mistake")).to_contain_text("There is no file guards.csv")
    press(page, "guards.csv")
    page.get_by_label("The text of guards.csv").fill(GUARDS)
    press(page, "heist.py")
    expect(headlines(page)).to_have_text([shown(escapes())])

    # A mistake is marked on its line, and completion mends it.
    retype(page, "+ light >= lock", 3, "}")
    expect(page.locator(".cm-wrong")).to_contain_text("light >= lo}")
    expect(page.locator(".cm-mistake")).to_contain_text("lock")
    expect(page.locator(".stale .problem")).to_contain_text("out of date")
    expect(page.locator(".command")).to_be_hidden()
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("c")
    page.get_by_role("option", name="lock").click()
    expect(headlines(page)).to_have_text([shown(escapes())])
    assert not (folder / "heist.py").exists()
    page.keyboard.press("ControlOrMeta+s")
    expect(page.locator(".state")).to_have_text("Saved")
    assert [(folder / name).read_text() for name in ("heist.py", "guards.csv")] == [HEIST, GUARDS]

    # Tune a number.
    press(page, "Make this…")
    page.get_by_label("Should be").fill("79%")
    press(page, "Try lock=7")
    expect(control(page, "lock").locator("input")).to_have_value("7")
    press(page, "Odds")
    expect(headlines(page)).to_have_text([shown(escapes()), shown(escapes(7))])
    press(page, "Keep as a target")
    press(page, "Keep")
    expect(page.get_by_text("Kept in balance.toml")).to_be_visible()
    assert analysis.check(folder / "balance.toml").value.tolist() == pytest.approx([escapes(7)])

    for view, words in {"Timeline": "Still playing", "One play": "End. escaped", "Best play": "hammer"}.items():
        press(page, view)
        expect(page.locator(".answer")).to_contain_text(words)

    # A finding's fix is tried, and undone.
    retype(page, '"Master"', 4, "9}})")
    press(page, "Findings")
    finding = page.locator("article", has_text="Master").filter(has=page.get_by_role("button")).first
    headline = finding.locator("h3").inner_text()
    finding.get_by_role("button").click()
    expect(page.locator(".answer")).to_contain_text("Removes a finding")
    expect(page.locator("article", has_text=headline)).to_have_count(0)
    press(page, "Undo")
    expect(page.locator("article", has_text=headline)).to_have_count(1)
    retype(page, '"Master"', 4, "3}})")

    # Put a chart in the rulebook.
    press(page, "Odds")
    press(page, "Try every thief against every guard")
    expect(page.locator(".sweep")).to_contain_text(shown(escapes(7, 3)))
    press(page, "Download")
    assert "Watchman" in downloaded(page, "Chart as SVG", tmp_path).read_text()
    press(page, "Keep as a figure")
    page.get_by_label("Title").fill("Who gets past whom")
    press(page, "Keep")
    expect(page.locator(".sheet")).to_have_count(0)
    press(page, "Targets and print")
    expect(page.locator(".answer h2")).to_have_text("The target holds.")
    printed = downloaded(page, "Appendix as PDF", tmp_path)
    words = subprocess.run(["pdftotext", printed, "-"], capture_output=True, text=True, check=True).stdout
    assert "Who gets past whom" in words
    assert shown(escapes(7)) in words

    # Be told when an edit breaks the balance, even one made in a spreadsheet.
    press(page, "Odds")
    expect(headlines(page)).to_have_count(2)
    expect(page.locator(".alarm")).to_be_hidden()
    (folder / "guards.csv").write_text(GUARDS.replace("Dog,2", "Dog,1"))
    press(page, "See the targets")
    expect(page.locator(".verdict.failed")).to_contain_text(shown(escapes(7, patience=1)))

    assert {urlsplit(asked).netloc for asked in page.addresses if not asked.startswith(("data:", "blob:"))} == {
        urlsplit(address).netloc
    }
    assert not page.errors
    page.close()


def test_two_tabs_an_outside_edit_and_a_restart_lose_nothing(running, expect, home):
    with served(home, "heist.py") as address:
        first, second = opened(running, address), opened(running, address)
        slide(second, "thieves.Novice.bonus", "ArrowRight")
        first.bring_to_front()
        expect(headlines(first)).to_have_text([shown(escapes()), shown(escapes(bonus=1))])
        Path("heist.py").write_text(HEIST.replace("lock = 9", "lock = 10"))
        expect(headlines(first)).to_have_text([shown(escapes(10)), shown(escapes(10, 1))])
        retype(first, "lock = 10", 1, "1")
        expect(headlines(first)).to_have_text([shown(escapes(11)), shown(escapes(11, 1))])

        second.bring_to_front()
        expect(second.locator(".cm-content")).to_contain_text("lock = 11")
        second.get_by_label("Procedure").click()
        second.get_by_role("option", name="Case the house").click()
        slide(second, "light", "ArrowRight")
        expect(headlines(second).last).to_have_text(shown(4 / 12))
        second.close()
        first.reload()
        expect(headlines(first)).to_have_text([shown(escapes(11)), shown(escapes(11, 1))])
    expect(first.locator("#stopped")).to_be_visible()
    first.close()

    Path("heist.py").write_text(theirs := HEIST.replace("lock = 9", "lock = 8"))
    with served(home) as address:
        page = opened(running, address)
        page.get_by_role("button", name="Go on where you left off").click()
        expect(headlines(page)).to_have_text([shown(escapes(11)), shown(escapes(11, 1))])
        press(page, "Changes (3)")
        expect(page.locator(".change > div")).to_have_text(["thieves.Novice.bonus = 1", "light = 2", "heist.py"])
        press(page, "Clear all rules and situations")
        press(page, "Close")
        expect(headlines(page)).to_have_text([shown(escapes(11))])
        press(page, "Save")
        expect(page.get_by_text("so it was not overwritten")).to_be_visible()
        press(page, "Save mine as a copy")
        expect(headlines(page)).to_have_text([shown(escapes(8))])
        assert Path("heist.py").read_text() == theirs
        assert Path("heist_2.py").read_text() == HEIST.replace("lock = 9", "lock = 11")
        assert not page.errors
        page.close()


def test_an_outside_edit_just_before_the_targets_are_checked_is_not_missed(running, expect, shared):
    """That check reads the file too, and may be the first to see it changed."""
    folder, address = shared
    (file := folder / "edited.py").write_text(HEIST)
    (folder / "guards.csv").write_text(GUARDS)
    page = opened(running, f"{address}open?subject=edited.py")
    expect(headlines(page)).to_have_text([shown(escapes())])
    for lock, early in zip([10, 11, 8, 9], [0.05, 0.1, 0.15, 0.2], strict=True):
        page.wait_for_timeout(1000 * (QUIET - early))
        file.write_text(HEIST.replace("lock = 9", f"lock = {lock}"))
        # This returns within a frame, where `expect` may take a second.
        page.wait_for_function(
            f"text => document.querySelector({HEADLINE!r})?.textContent == text", arg=shown(escapes(lock))
        )
    page.close()


def test_long_work_can_be_stopped_and_leaves_the_page_free(running, expect, shared):
    folder, address = shared
    (folder / "marathon.py").write_text(SLOW)
    page = opened(running, f"{address}open?subject=marathon.py")
    control(page, "laps")
    press(page, "Stop")
    expect(page.locator(".problem")).to_contain_text("Stopped.")
    press(page, "Work it out again")
    expect(page.get_by_role("progressbar")).to_be_visible()
    control(page, "laps").locator("input").fill("0")
    expect(headlines(page)).to_have_text(["0"])
    page.close()


def test_on_a_phone_the_answer_is_in_sight_and_text_stays_text(running, expect, shared):
    folder, address = shared
    text = json.dumps(MARKUP)
    procedures = "".join(
        f"@procedure\ndef {name}():\n    {text}\n"
        f"    return {{'hurts': metric(roll('d6') > armour + {more}, label={text})}}\n"
        for more, name in enumerate(["punch", "kick", "bite", "claw", "sting"])
    )
    (folder / "hit.py").write_text(f"{text}\narmour = constant(1, {text}, label={text})\n{procedures}")
    page = opened(running, f"{address}open?subject=hit.py", width=390)
    expect(headlines(page)).to_be_in_viewport(ratio=1)
    expect(page.locator(".headlines h2")).to_have_text(MARKUP)
    page.get_by_label("Procedure").fill("BITE")
    page.keyboard.press("Enter")
    expect(headlines(page)).to_have_text(["50.0%"])
    page.get_by_label("Procedure").fill("nothing of the kind")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Procedure")).to_have_value(f"{MARKUP} (bite)")

    press(page, "Numbers")
    page.get_by_role("button", name="About").press("Enter")
    expect(page.locator(".details")).to_contain_text("armour is a whole number")
    slide(page, "armour", "ArrowRight")
    expect(page.locator(".changes")).to_have_text(f"{MARKUP}: 1 → 2")
    page.get_by_label("Metric").fill("not hurts")
    page.keyboard.press("Enter")
    expect(headlines(page)).to_have_text(["50.0%", "66.7%"])
    control(page, "armour").locator("input").fill(MARKUP)
    expect(control(page, "armour").locator(".fault")).to_contain_text(MARKUP)
    expect(page.locator(".stale .problem")).to_contain_text(MARKUP)
    assert page.evaluate("[document.body, document.querySelector('.results')].every(one => one.scrollWidth <= 390)")
    assert not page.locator("img:not(.chart, .cm-widgetBuffer)").count()
    assert not page.errors
    page.close()


def test_only_its_own_page_is_answered(shared):
    own = urlsplit(shared[1])
    handshake = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    handshake |= {"Sec-WebSocket-Key": "A" * 22 + "=="}
    websocket = "_nicegui_ws/socket.io/?EIO=4&transport=websocket"

    def status(path, headers):
        connection = HTTPConnection(own.hostname, own.port, timeout=60)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert own.hostname == "127.0.0.1"
    origin = {"Origin": f"http://{own.netloc}"}
    for path, headers, accepted in (("", {}, 200), (websocket, handshake, 101)):
        assert status(own.path + path, headers | origin) == accepted
        assert status(f"/{path}", headers | origin) == 403
        assert status(f"{own.path[:-2]}/{path}", headers | origin) == 403
        for other in ("http://elsewhere.invalid", "http://127.0.0.1", "null"):
            assert status(own.path + path, headers | {"Origin": other}) == 403
        renamed = f"elsewhere.invalid:{own.port}"
        assert status(own.path + path, headers | {"Host": renamed, "Origin": f"http://{renamed}"}) == 403
    assert status(own.path + websocket, handshake) == 403


def test_a_port_in_use_is_explained(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [*ODDSMITH, "explore", "--no-browser", "--port", str(port)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment(home))
    assert (done.returncode, done.stdout) == (2, "")
    assert f"Could not use port {port}" in done.stderr
