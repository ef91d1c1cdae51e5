import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayestrouble.scales import Scale
from bayestrouble.views.figure.axis import SIDE, Axis, Ruler


def ruler(*values, room=40, **axis):
    return Ruler(Axis("x", **axis), [np.array(values, float)], room)


@pytest.mark.parametrize(
    ("fitted", "name", "ticks"),
    [
        (ruler(-0.1, 1.1), "x", "0 0.2 0.4 0.6 0.8 1"),
        (ruler(0, 30_000), "x", "0 10,000 20,000 30,000"),
        (ruler(1e9 - 0.001, 1e9 + 0.001), "x − 1e9", "−0.001 −0.0005 0 0.0005 0.001"),
        (ruler(-5e8 - 2, -5e8 + 2), "x + 5e8", "−2 −1 0 1 2"),
        (ruler(0, 3e-12), "x", "0 1e−12 2e−12 3e−12"),
        (ruler(0, 2, integer=True), "x", "0 1 2"),
        (ruler(0.01, 100, 0, -1, scale=Scale.LOG), "x", "0.01 0.1 1 10 100"),
        (ruler(0.01, 0.99, scale=Scale.LOGIT), "x", "0.01 0.1 0.5 0.9 0.99"),
    ],
)
def test_ticks_are_round_and_short(fitted, name, ticks):
    assert (fitted.name, " ".join(fitted.ticks.values())) == (name, ticks)


def test_a_tick_stands_where_its_value_is_drawn():
    fitted = ruler(0.02, 700, scale=Scale.LOG, reverse=True)
    values = np.array([float(text.replace(",", "")) for text in fitted.ticks.values()])
    assert list(fitted.ticks) == pytest.approx(fitted.place(values), abs=0.5)
    assert list(fitted.ticks) == sorted(fitted.ticks, reverse=True)


@given(st.lists(st.floats(), max_size=4), st.sampled_from([Scale.LINEAR, Scale.LOG, Scale.LOGIT]), st.booleans())
def test_any_values_fit_on_their_axis_in_order(values, scale, integer):
    values = np.sort(values)
    fitted = ruler(*values, scale=scale, integer=integer)
    places = fitted.place(values[np.isfinite(scale.apply(values))])
    assert ((places >= 0) & (places <= SIDE)).all()
    assert (np.diff(places) >= 0).all()
    assert len(fitted.ticks) <= 8
