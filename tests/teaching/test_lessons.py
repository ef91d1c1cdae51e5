import pytest

import bayestrouble as bt
from bayestrouble.teaching.lessons import copy_notebooks, notebooks


def test_a_new_folder_gets_all_nine_lessons(tmp_path):
    copied = copy_notebooks(tmp_path / "my course" / "week 1")
    assert [path.name[:2] for path in copied.written] == [f"0{number}" for number in range(1, 10)]
    assert copied.first == tmp_path / "my course" / "week 1" / "01_tour.ipynb"
    assert [path.read_bytes() for path in copied.written] == [path.read_bytes() for path in notebooks()]


def test_a_second_copy_restores_what_is_missing_and_touches_nothing_else(tmp_path):
    tour, second, third, *_ = copy_notebooks(tmp_path).written
    tour.write_text("my answers")
    second.unlink()
    third.unlink()
    third.symlink_to(tmp_path / "elsewhere")
    again = copy_notebooks(tmp_path)
    assert again.written == [second]
    assert len(again.kept) == 8
    assert tour.read_text() == "my answers"
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_in_the_folders_place_is_named(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(bt.InputError, match="notes"):
        copy_notebooks(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
