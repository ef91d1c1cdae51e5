import json

import numpy as np
import pytest

from bayestrouble import InputError
from bayestrouble.readers import read


def samples(values):
    return [{"value": value, "score": -1.5} for value in values]


def test_nested_values_and_tensors_are_labelled_from_zero():
    vector = {"dims": [2, 1], "length": 2, "data": {"0": 7, "1": 8}}
    draws = read(samples([{"m": [[1, 2]], "fit": {"at": [{"x": True}]}, "v": vector, "gone": None, "word": "a"}] * 2))
    assert draws.labels == ("m[0,0]", "m[0,1]", "fit.at[0].x", "v[0]", "v[1]", "gone")
    np.testing.assert_array_equal(draws.values[:, 0, 0], [1, 2, 1, 7, 8, np.nan])
    assert (draws["lp__"].tolist(), draws.run.notes) == ([[-1.5, -1.5]], ("Left out, as text: word.",))


def test_a_value_in_only_some_samples_is_left_out_with_a_note():
    draws = read(samples([[1], [2, 3]]))
    assert (draws.labels, draws.run.notes) == (("value[0]",), ("Left out, being in only some samples: value[1].",))


def test_a_folder_holds_one_chain_a_file_and_other_json_is_left_alone(tmp_path, normal):
    values = normal(10, 20)
    for number, chain in enumerate(values, 1):
        (tmp_path / f"chain{number}.json").write_text(json.dumps(samples(chain.tolist()), indent=1))
    (tmp_path / "data.json").write_text('[{"value": 3, "subject": 1}]')
    (tmp_path / "package.json").write_text('{"name": "model"}')
    np.testing.assert_array_equal(read(tmp_path)["value"], values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"probs": [0.5, 0.5], "support": [true, false]}', "lost the order of the draws"),
        ('{"N": 3, "y": [1, 2, 3]}', "not a list of WebPPL samples"),
        ('[{"value": 1, "score": 0},\n{"value": 2, "sco', "line 2, column 14 is not JSON"),
        ('[{"value": ' + "[" * 100_000, "nested deeper"),
        ('[{"value": ' + "[" * 40 + "]" * 40 + "}]", "nested deeper"),
        ('[{"value": {"dims": [1e9, 1e9], "data": [1]}}]', "do not fit its dims"),
    ],
    ids=["histogram", "data", "cut", "very deep", "deep", "giant tensor"],
)
def test_other_json_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=rf"a\.json.*{cause}"):
        read(tmp_path / "a.json")
