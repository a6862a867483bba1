"""The tables that the docs take from the committed rows."""

import pytest

from benchmarks import pages

PAGE = "Above\n<!-- one -->\nold\n<!-- end -->\nBetween\n<!-- two -->\nkept\n<!-- end -->\n"


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "ROOT", tmp_path)
    (tmp_path / "page.md").write_text(PAGE)
    return tmp_path / "page.md"


def test_the_check_fails_until_the_table_is_rewritten(page):
    assert pages.update("page.md", {"one": "new"}, check=True) == 1
    assert page.read_text() == PAGE
    assert pages.update("page.md", {"one": "new"}, check=False) == 0
    assert page.read_text() == PAGE.replace("old", "new")
    assert pages.update("page.md", {"one": "new"}, check=True) == 0


def test_a_table_whose_marker_was_lost_is_an_error(page):
    with pytest.raises(ValueError, match="no place for the table 'three'"):
        pages.update("page.md", {"three": "new"}, check=True)
