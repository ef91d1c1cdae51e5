"""The undisplayed widget through which a posterior's canvas views get their draws and share their brushes."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Any, ClassVar

import anywidget
import traitlets

from bayestrouble.errors import InputError
from bayestrouble.posterior import Posterior
from bayestrouble.scales import Scale
from bayestrouble.selection import Selection
from bayestrouble.views import codec, shared
from bayestrouble.views.assets import static
from bayestrouble.views.base import close_all
from bayestrouble.views.shared import Quantity


class Store(anywidget.AnyWidget):
    """One for each posterior that has a view open. It closes with the last of them.

    Columns are pushed before a view needs them, so that views paint while a cell runs. A page that lacks one, after
    a reload, asks for it.
    """

    _esm = static("store.js")
    _open: ClassVar[dict[Posterior, Store]] = {}

    fit = traitlets.Dict().tag(sync=True)
    window = traitlets.Dict().tag(sync=True)
    selection = traitlets.Dict().tag(sync=True)
    weights = traitlets.Dict().tag(sync=True)

    @classmethod
    def of(cls, post: Posterior, user: object) -> Store:
        if post not in cls._open:
            cls._open[post] = cls(post)
        cls._open[post]._wanted[user] = []
        return cls._open[post]

    def __init__(self, post: Posterior) -> None:
        self._post, self._draws, self._version = post, post.draws, 0
        self._wanted: dict[object, list[Quantity]] = {}
        self._sent: set[Quantity] = set()
        self._seen: dict[str, int] = {}
        self._lock = threading.RLock()
        super().__init__(
            fit=codec.fit(self._draws, 0),
            window=shared.window(post),
            selection={"clauses": shared.clauses(post), "seen": {}},
            weights=self._weights(),
        )
        self.on_msg(self._receive)
        self._unlinks = [
            post.observe(self._send_fit, "draws"),
            post.observe(self._send_window, "window"),
            post.observe(self._send_selection, "selection"),
            post.observe(self._send_weights, "weights"),
        ]

    def want(self, user: object, quantities: Iterable[Quantity]) -> None:
        with self._lock:
            self._wanted[user] = list(quantities)
            self._push([*self._wanted[user], *shared.brushed(self._post)])

    def release(self, user: object) -> None:
        self._wanted.pop(user, None)
        if not self._wanted:
            del self._open[self._post]
            for unlink in self._unlinks:
                unlink()
            close_all([self])
            del self._post, self._draws, self._unlinks

    def _push(self, quantities: Iterable[Quantity], again: bool = False) -> None:
        draws = self._draws
        new = [it for it in dict.fromkeys(quantities) if again or it not in self._sent]
        columns = [codec.column(draws, *it) for it in new if it[0] in draws.row_of or it[0] in draws.sampler]
        self._sent.update(new)
        if new:
            message = {"version": self._version, "columns": [described for described, _ in columns]}
            self.send(message, [buffer for _, buffers in columns for buffer in buffers])

    def _send_fit(self) -> None:
        with self._lock, self.hold_sync():
            self._draws, self._version, self._sent = self._post.draws, self._version + 1, set()
            self._push(quantity for wanted in list(self._wanted.values()) for quantity in wanted)
            self.fit = codec.fit(self._draws, self._version)
            self._send_window()
            self._send_selection()

    def _send_window(self) -> None:
        with self._lock, self.hold_sync():
            self.window = shared.window(self._post)
            self._send_weights()

    def _send_selection(self) -> None:
        with self._lock:
            self._push(shared.brushed(self._post))
            self.selection = {"clauses": shared.clauses(self._post), "seen": dict(self._seen)}

    def _send_weights(self) -> None:
        with self._lock:
            self.weights = self._weights()

    def _weights(self) -> codec.Json:
        try:
            return shared.weights(self._post)
        except InputError as error:
            return {"values": None, "caption": f"Shown as fitted. {error}"}

    def _receive(self, _widget: object, message: codec.Json, _buffers: Any) -> None:
        if "need" in message:
            with self._lock:
                self._push([(it["label"], Scale(it["scale"])) for it in message["need"]], again=True)
            return
        clauses = dict(self._post.clauses.clauses)
        for change in message["changes"]:
            if change["key"] is None:
                clauses.clear()
            elif change["clause"] is None:
                clauses.pop(change["key"], None)
            elif (clause := codec.clause_from_json(change["clause"])).carries_to(self._post.draws):
                clauses[change["key"]] = clause
            self._seen[message["page"]] = change["number"]
        self._post.clauses = Selection(clauses)
        self._send_selection()  # The page waits to hear that its change was seen, even if nothing differs.
