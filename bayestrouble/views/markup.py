"""HTML with controls in it, for lists that would need hundreds of widgets: one message redraws all of it."""

from collections.abc import Callable
from html import escape

import anywidget
import traitlets

from bayestrouble.views.assets import static


class Markup(anywidget.AnyWidget):
    """Shows `html`, in which all of a user's text must be escaped. A click on a named control calls `on_click`."""

    _esm = static("markup.js")
    _css = static("views.css")

    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, on_click: Callable[[str, str], None]) -> None:
        super().__init__()
        self.add_class("bt-themed")
        self.on_msg(lambda _widget, message, _buffers: on_click(*message["name"].split(":", 1)))


def name(action: str, subject: object = "") -> str:
    """The attribute that makes a control call `on_click(action, subject)`."""
    return f'name="{action}:{escape(str(subject))}"'
