"""The manual's links, on disk and in its window."""

import re

import pytest
from PySide6.QtCore import QPoint, QUrl

from nnviz.folders import MANUAL
from nnviz.gui.window.manual import Manual, anchor_of

PAGES = sorted(MANUAL.glob("*.md"))


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))


@pytest.mark.parametrize(
    "page",
    [*PAGES, MANUAL.parent / "README.md", MANUAL.parent / "CHANGELOG.md"],
    ids=lambda page: page.name,
)
def test_every_link_and_picture_leads_somewhere(page):
    for name, anchor in links_of(page):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in map(anchor_of, headings)


def test_the_contents_list_every_page():
    listed = {name for name, _ in links_of(MANUAL / "README.md")}
    assert listed == {page.name for page in PAGES} - {"README.md"}


def test_a_link_to_a_heading_scrolls_to_it(ui):
    ui.do("manual")
    pages = ui.window.findChild(Manual).pages
    for link, heading in ("maths.md#schedules-and-warm-up", "Schedules"), ("#loss", "Loss"):
        pages.setSource(QUrl(link))
        assert pages.cursorForPosition(QPoint(50, 5)).block().text().startswith(heading)
