"""Tabs whose views are made when first shown, and compute nothing while hidden."""

from collections.abc import Callable, Mapping

import ipywidgets as widgets

from bayestrouble.views.base import View, close_all


class Tabs(View):
    def __init__(self, makers: Mapping[str, Callable[[], View]]) -> None:
        super().__init__()
        self.views: dict[str, View] = {}
        self._makers = dict(makers)
        waiting = widgets.HTML('<span class="bt-muted">Loading…</span>')
        self.on_close(lambda: close_all([waiting]))
        pages = [widgets.VBox([waiting], layout=waiting.layout) for _ in makers]
        self.tab = widgets.Tab(pages, titles=list(makers))
        self.open = self.in_background(self._open)
        self.tab.observe(lambda _change: self.open(), "selected_index")
        self.show(self.tab)

    def _open(self) -> None:
        at = self.tab.selected_index
        title, page = self.tab.titles[at], self.tab.children[at]
        for other, view in self.views.items():
            view.set_hidden(other != title)
        if title not in self.views:
            view = self.views[title] = self._makers[title]()
            self.on_close(view.close)
            page.children = (view,)
