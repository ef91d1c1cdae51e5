"""What a diagnosis says, as values that print as text and as HTML."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from html import escape
from textwrap import fill, indent
from typing import Any

from bayestrouble.selection import Focus

_MUTED = "color:var(--jp-ui-font-color2,#616161)"
_CODE = (
    "margin:4px 0 8px;padding:6px 10px;border-radius:4px;font-size:12px;line-height:1.4;white-space:pre-wrap;"
    "background:rgba(128,128,128,.13)"
)


class Kind(StrEnum):
    FUNNEL = "funnel"
    BOUNDARY = "boundary"
    MULTIMODAL = "multimodal"
    NONIDENTIFIED = "nonidentified"
    DRIFT = "drift"
    STUCK = "stuck"
    HEAVY_TAILS = "heavy_tails"
    AUTOCORRELATION = "autocorrelation"
    UNCLEAR = "unclear"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Remedy:
    """One thing to try. `sketch` is a fragment of Stan in the fit's own names, or empty."""

    advice: str
    sketch: str = ""


@dataclass(frozen=True, repr=False)
class Cause:
    """One reason that a fit failed. `parameters` has the most to blame first; `post.show(cause.focus)` displays it.

    >>> cause = bt.example("funnel").diagnose().causes[0]
    >>> cause.kind, cause.parameters[0]
    ('funnel', 'tau')
    """

    kind: Kind
    title: str
    parameters: tuple[str, ...]
    evidence: str
    remedies: tuple[Remedy, ...]
    focus: Focus

    @property
    def remedy(self) -> str:
        """All the remedies as text, in the order to try them."""
        return self._steps(str)

    def _steps(self, wrapped: Callable[[str], str]) -> str:
        steps = []
        for number, step in enumerate(self.remedies, 1):
            steps.append(wrapped(f"{number}. {step.advice}"))
            if step.sketch:
                steps.append(indent(step.sketch, " " * 7))
        return "\n".join(steps)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": str(self.kind),
            "title": self.title,
            "parameters": list(self.parameters),
            "evidence": self.evidence,
            "remedies": [{"advice": step.advice, "sketch": step.sketch} for step in self.remedies],
        }

    def __repr__(self) -> str:
        steps = self._steps(lambda text: _wrapped(text, "   "))
        return f"{self.title} [{self.kind}]\n{_wrapped(self.evidence)}\nWhat to try, in order:\n{steps}"

    def _repr_html_(self) -> str:
        return self._html(unfolded=True)

    def _html(self, unfolded: bool) -> str:
        steps = "".join(
            f"<li>{escape(step.advice)}"
            + (f'<pre style="{_CODE}">{escape(step.sketch)}</pre>' if step.sketch else "")
            + "</li>"
            for step in self.remedies
        )
        return (
            '<div class="bt-cause" style="max-width:90ch;margin:0 0 10px;line-height:1.45;overflow-wrap:anywhere">'
            f'<div><b>{escape(self.title)}</b> <span style="font-size:12px;{_MUTED}">{self.kind}</span></div>'
            f'<div style="margin:2px 0 4px">{escape(self.evidence)}</div>'
            f'<details{" open" * unfolded}><summary style="cursor:pointer">What to try, in order</summary>'
            f'<ol style="margin:4px 0;padding-left:24px">{steps}</ol></details></div>'
        )


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The causes of a failed fit, likeliest first. A healthy fit has none, though it may have `notes`."""

    causes: tuple[Cause, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        """The first cause with the first thing to try, and the titles of any others."""
        if not self.causes:
            return "No check failed, so there is no cause to name."
        first, *rest = self.causes
        step = re.split(r"[:;,.](?: |$)", first.remedies[0].advice)[0]
        others = f" Also: {'; '.join(_lowered(cause.title) for cause in rest)}." if rest else ""
        return f"{first.title}: {_lowered(step)}.{others}"

    def to_dict(self) -> dict[str, Any]:
        causes = [cause.to_dict() for cause in self.causes]
        return {"sentence": self.sentence, "causes": causes, "notes": list(self.notes)}

    def __repr__(self) -> str:
        parts = [repr(cause) for cause in self.causes] or [self.sentence]
        return "\n\n".join(parts + [_wrapped(f"Note: {note}") for note in self.notes])

    def _repr_html_(self) -> str:
        causes = "".join(cause._html(unfolded=at == 0) for at, cause in enumerate(self.causes))
        notes = "".join(
            f'<div style="max-width:90ch;margin-top:4px"><b>Note:</b> {escape(note)}</div>' for note in self.notes
        )
        return f'<div class="bt-diagnosis">{causes or f"<div>{self.sentence}</div>"}{notes}</div>'


def _lowered(text: str) -> str:
    return text[:1].lower() + text[1:]


def _wrapped(text: str, hanging: str = "") -> str:
    return fill(text, 110, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)
