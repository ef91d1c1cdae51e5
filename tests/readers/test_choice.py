import tracemalloc

import numpy as np
import pytest

from bayestrouble import InputError
from bayestrouble.readers import read


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("stan_thin3_save_warmup", "theta"),
        ("stan_tuple_complex", "pairs"),
        ("jags_coda", "lambda"),
        ("ggmcmc_long", "beta"),
        ("r_brms_csv2", "r_subject"),
        ("webppl_samples", "shift"),
        ("npz_arrays", "W"),
        ("pymc_arviz0_warmup", "effect"),
    ],
)
def test_every_format_reads_just_what_is_chosen(cases, source, name):
    whole = read(cases / source)
    members = whole.expand(name)
    others = [label for label in whole.labels if label not in members]
    for options, labels in [
        ({"include": name}, members),
        ({"exclude": [name[:2] + "*"]}, [label for label in others if not label.startswith(name[:2])]),
        ({"include": name, "exclude": members[0]}, members[1:]),
    ]:
        part = read(cases / source, **options)
        rows = [whole.row_of[label] for label in labels]
        assert (list(part.labels), list(part.sampler)) == (labels, list(whole.sampler))
        np.testing.assert_array_equal(part.values, whole.values[rows])
        if whole.warmup:
            np.testing.assert_array_equal(part.warmup.values, whole.warmup.values[rows])


def test_a_pattern_reaches_coordinates_and_a_name_reaches_tuple_slots(cases):
    assert read(cases / "pymc_arviz0_warmup", include="*low*").labels == ("effect[north,low]", "effect[south,low]")
    assert read(cases / "stan_tuple_complex", include="pair").labels == ("pair.1", "pair.2")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"exclude": "thetta"}, "Did you mean 'theta'"),
        ({"exclude": "*"}, "leave no variable"),
        ({"include": 3}, "names"),
    ],
)
def test_a_mistaken_choice_is_an_error(cases, options, cause):
    with pytest.raises(InputError, match=cause):
        read(cases / "stan_killed", **options)


def test_what_is_left_out_costs_no_memory(normal):
    source = {"mu": normal(4, 100), "y_rep": np.broadcast_to(0.0, (4, 100, 10**8))}
    tracemalloc.start()
    draws = read(source, exclude="y_rep")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert draws.labels == ("mu",)
    assert peak < 1e6
