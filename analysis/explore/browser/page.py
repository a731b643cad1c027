"""The page of one game: its text and its numbers on one side, and on the other an answer that follows them."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nicegui import background_tasks, ui

from analysis.explore import folder
from analysis.explore.browser.actions import Actions
from analysis.explore.browser.alarm import Alarm
from analysis.explore.browser.bench import Bench, address_of, begin_page, button, text
from analysis.explore.browser.changes import Changes, LastStep
from analysis.explore.browser.editor import Editor, Mistake
from analysis.explore.browser.fields import MANY, Fields, Numbers, Picker
from analysis.explore.browser.help import show_help
from analysis.explore.browser.work import Work
from analysis.explore.jobs.outline import outline
from analysis.explore.jobs.views import answer
from analysis.explore.messages import DICE, VIEWS, Answer, Card, Outline, Request
from analysis.explore.workers import LOST
from analysis.explore.workspace import LAST
from sims.compiler.files import GAMES
from sims.errors import OddsmithError

PATIENCE = 0.4  # seconds; past them, work on what has since changed is dropped
NARROW = 600  # pixels
# The browser would offer to save the page itself.
_ON_CTRL_S = """addEventListener("keydown", (key) => {
    if ((key.ctrlKey || key.metaKey) && key.key.toLowerCase() === "s") { key.preventDefault(); emitEvent("save"); }
})"""


async def open_page(bench: Bench, request: Request) -> None:
    begin_page()
    try:
        if request.subject not in (DICE, *GAMES):
            request = replace(request, subject=folder.name_of(folder.editable(request.subject)))
    except OddsmithError as error:
        ui.label(str(error)).classes("fault")
        ui.link("To the gallery", "./")
        return
    page = Page(bench, request)
    await ui.context.client.connected(timeout=60)
    page.narrow = await ui.run_javascript(f"{_ON_CTRL_S}; return innerWidth", timeout=60) < NARROW
    bench.follow(page.sync)
    page.sync()


class Page:
    def __init__(self, bench: Bench, first: Request) -> None:
        self.bench, self.subject, self.procedure, self.narrow = bench, first.subject, first.procedure, False
        self.view = first.view if first.view in VIEWS else "odds"
        self.outline = Outline(self.subject, [], "")
        self._asked: Request | None = None  # the latest that was sent, or is due
        self._read: dict[str, folder.Stamp] = {}  # the files that the answer comes from
        self._task: asyncio.Task[None] | None = None
        self._began, self._is_due = 0.0, False
        self._mistake: Mistake | None = None
        self._cards: Sequence[Card] = ()
        self._picker: Picker | None = None
        self._header()
        with ui.element("main").classes("bench plain dice" if self.subject == DICE else "bench") as self.main:
            self._inputs()
            self._results()
        ui.on("save", self.editor.save)
        ui.context.client.on_disconnect(self._pause)
        ui.context.client.on_delete(self.actions.stop)
        self.editor.sync()

    def _header(self) -> None:
        with ui.element("header").classes("bar"):
            ui.link("Oddsmith", "./").classes("home").props("aria-label='Oddsmith: the gallery'")
            self._title = text("h1", self.subject)
            self._procedures = ui.element().classes("grow procedures")
            self.changes = Changes(self.bench, self.subject)
            button("Help", show_help)

    def _inputs(self) -> None:
        with ui.element("aside").classes("inputs") as self._side:
            self._pane = ui.toggle({"editor": "Rules", "numbers": "Numbers"}, on_change=self._show_pane)
            self._pane.props("no-caps unelevated spread dense").classes("panes")
            self.editor, self.numbers = Editor(self.bench, self.subject), Numbers(self.bench)
        self._pane.value = "numbers" if self.subject in GAMES else "editor"

    def _show_pane(self) -> None:
        self._side.props["data-pane"] = self._pane.value

    def _results(self) -> None:
        with ui.element("section").classes("results") as self.results:
            self._views = ui.toggle(VIEWS, value=self.view, on_change=lambda picked: self.look(view=picked.value))
            self._views.props("no-caps unelevated dense no-wrap").classes("views")
            with ui.element().classes("bar question"):
                self.question = Fields(self.bench).classes("fields")
                self._more = button("More", self._show_extras).props("flat")
            with ui.element().classes("notices"):
                self.step = LastStep(self.bench, self.subject)
                self.alarm = Alarm(self.bench, self._watch_too, partial(self.look, "balance"))
                self.work = Work(self.bench, self._stop)
                with ui.element().classes("fault problem").props("role=alert") as self._problem:
                    self._problem_words = text("pre")
                    self._stale = text("b", "What is below is out of date.")
                    self._go = button("Go to the line", self._reveal)
                    self._retry = button("Work it out again", self._redraw)
            with ui.element().classes("shown"):
                self.answer = ui.html("", sanitize=False).classes("answer")  # its template escapes all text
                self.cards = ui.element().classes("cards")
                self.actions = Actions(self)
                with ui.element().classes("note command") as self._command:
                    self._command_words, self._command_line = text("span"), text("code")
        self._problem.visible = self._command.visible = self._more.visible = self._has_extras = False
        self.actions.show(None, self.view)
        if self.subject in GAMES:
            with self.editor.bar:
                button("Write house rules", self.actions.write_house_rules, "edit")

    # What is asked.

    def request(self) -> Request:
        return Request(self.subject, self.procedure, self.view, self.bench.workspace.entries(self.subject), self.narrow)

    def look(self, view: str | None = None, procedure: str | None = None) -> None:
        """At something else. The old answer goes at once, since it would stand under another's name."""
        wanted = view or self.view, procedure or self.procedure
        if wanted != (self.view, self.procedure):
            self.view, self.procedure = wanted
            self._views.value = self.view
            self.question.show([])
            self.alarm.visible &= self.view != "balance"
            self._show(None)
            self.sync()

    def _show_extras(self) -> None:
        self._has_extras = True
        self.sync()

    def _reveal(self) -> None:
        if self._mistake:
            self._pane.value = "editor"
            self.editor.reveal(self._mistake)

    def sync(self) -> None:
        """Follow the workspace and the disk."""
        request, asked, stamps = self.request(), self._asked, {name: folder.stamp(name) for name in self._read}
        if not asked or stamps != self._read or request.essence(stamps) != asked.essence(stamps):
            self._asked, self._read = request, stamps
            self._redraw()
        self._sync_parts(request)

    def _watch_too(self, read: Mapping[str, folder.Stamp]) -> None:
        """A file keeps the stamp that it was first read with, or a change since then would go unseen."""
        self._read = self._read | {name: stamp for name, stamp in read.items() if name not in self._read}

    def _sync_parts(self, request: Request) -> None:
        entries, question = request.entries, self.outline.question
        if self._is_outlined:
            self._has_extras |= any(one.is_extra and one.key in entries for one in question)
            self.question.show([one for one in question if self._has_extras or not one.is_extra])
            self._more.visible = len(self.question.controls) < len(question)
        for fields in (self.question, self.numbers):
            fields.sync(entries, self.outline.faults)
        self.editor.sync()
        self.changes.sync(entries)
        self.step.sync()
        saved = "Once you have saved, the" if self.editor.unsaved else "The"
        self._command_words.text = f"{saved} same in a terminal: "

    @property
    def _is_outlined(self) -> bool:
        """Whether the outline is of this view and procedure."""
        return (self.outline.view, self.outline.procedure) == (self.view, self.procedure)

    # Working it out.

    def _redraw(self) -> None:
        """Quick work is left to finish, so that the odds move during a drag. What passes meanwhile is skipped."""
        was_due, self._is_due = self._is_due, True
        self.alarm.cancel()
        self.results.classes("working")
        self.work.visible = True
        if not self._task:
            self._next()
        elif not was_due:
            asyncio.get_running_loop().call_later(self._began + PATIENCE - time.monotonic(), self._task.cancel)

    def _next(self, _: object = None) -> None:
        self._task = None
        if self._is_due and self._asked:
            self._is_due, self._began = False, time.monotonic()
            self._task = background_tasks.create(self._draw(self._asked))
            self._task.add_done_callback(self._next)
        elif not self.main.is_deleted:
            self.results.classes(remove="working")
            self.work.visible = False

    def _cancel(self) -> None:
        self._is_due = False
        self.alarm.cancel()
        if self._task:
            self._task.cancel()

    def _pause(self) -> None:
        """The tab may have been closed. If it comes back, it asks again."""
        self._cancel()
        self._asked = None

    def _stop(self) -> None:
        self._cancel()
        self._fail("Stopped.", can_retry=True)

    async def _draw(self, request: Request) -> None:
        first = await self.work.run("Reading the rules", outline, request)
        if (request.view, request.procedure) != (self.view, self.procedure):
            return
        # After a mistake, the files that were not reached are still part of the game.
        self._read = {**self._read, **first.read}
        reply: Any = first
        with self.main:
            if first.value:
                request = self._outlined(first.value, request)
                reply = await self.work.run("Working it out", answer, request)
                self._read = dict(first.read)
                self._watch_too(reply.read)
            if (request.view, request.procedure) != (self.view, self.procedure):
                return
            self.editor.offer(self._read, wanted=first.read if first.error else ())
            if reply.value:
                self._show(reply.value)
                if self.view != "balance" and self.subject != DICE and not self._is_due:
                    self.alarm.check(request)
            elif not self._is_due:
                self._fail(reply.error, can_retry=reply.error == LOST)
            self._sync_parts(self.request())

    def _outlined(self, found: Outline, request: Request) -> Request:
        """The request, with the procedure and the view that there really are."""
        earlier, self.outline = self.outline, found
        self.view, self.procedure = found.view, found.procedure
        if found.procedure != earlier.procedure:
            self._show(None)
        if self._asked:
            self._asked = replace(self._asked, procedure=found.procedure, view=found.view)
        if found.procedures != earlier.procedures:
            self._list_procedures(found)
        if self._picker:
            self._picker.hold(found.procedure)
        self._title.text, self._views.value, self._views.visible = found.title, found.view, len(found.views) > 1
        self.main.classes("plain" * (not found.procedures), remove="plain" * bool(found.procedures))
        self.numbers.show(found.groups, found.about)
        self.editor.complete(found.names)
        self.editor.show_built_in(found.rules)
        self._sync_parts(self.request())
        request = replace(request, procedure=found.procedure, view=found.view)
        if (found.title, found.view, found.procedure) != (earlier.title, earlier.view, earlier.procedure):
            ui.navigate.history.replace(address := address_of(request))
            ui.page_title(f"{found.title} · Oddsmith")
            self.bench.workspace.put({LAST: {"title": found.title, "address": address}})
        return request

    def _list_procedures(self, found: Outline) -> None:
        self._picker = None
        with self._procedures.clear():
            if len(found.procedures) > 1:
                titles = {name: f"{title} ({name})" for name, title in found.procedures.items()}
                self._picker = Picker(titles, "Procedure", typed=len(titles) > MANY // 2)
                self._picker.hold(found.procedure)
                self._picker.on_value_change(lambda picked: self.look(procedure=picked.value))

    def _show(self, found: Answer | None) -> None:
        self.answer.content = found.html if found else ""
        self._command_line.text = found.command if found else ""
        self._command.visible, self._problem.visible = bool(self._command_line.text), False
        self.results.classes(remove="stale")
        self.editor.point_out("")
        self.actions.show(found, self.view)
        if (cards := found.cards if found else ()) != self._cards:
            self._cards = cards
            with self.cards.clear():
                for card in cards:
                    with ui.element("article" if card.html else "div"):
                        ui.html(card.html, sanitize=False)
                        if card.change:
                            trying = partial(self.bench.do, self.subject, f"Trying {card.words}.", card.change)
                            button(f"Try {card.words}", trying).props(remove="no-wrap")

    def _fail(self, error: str, can_retry: bool = False) -> None:
        """The old answer stays in sight, but cannot pass for the present one."""
        self._mistake = self.editor.point_out(error)
        self._problem_words.text, self._problem.visible = error, True
        self._stale.visible, self._go.visible = bool(self.answer.content), bool(self._mistake)
        self._retry.visible, self._command.visible = can_retry, False
        self.results.classes("stale")
        self.alarm.visible = False
        self.actions.show(None, self.view)
