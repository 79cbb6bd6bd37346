"""The manual's links, on disk and in its window."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import QPointF, QRegularExpression, QUrl

from nnviz.folders import MANUAL
from nnviz.gui.window.manual import Manual, anchor_of

ROOT = Path(__file__).parents[2]
PAGES = sorted(MANUAL.glob("*.md"))


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "README.md", ROOT / "CHANGELOG.md"],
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


def test_paragraphs_stand_apart(ui):
    ui.do("manual")
    document = ui.window.findChild(Manual).pages.document()
    title, words, heading = (
        document.documentLayout().blockBoundingRect(document.findBlockByNumber(n)) for n in range(3)
    )
    assert 0 < words.top() - title.bottom() < heading.top() - words.bottom()


def test_a_link_to_a_heading_scrolls_to_it(ui):
    ui.do("manual")
    pages = ui.window.findChild(Manual).pages
    links = (
        ("guide.md", "norm layer", "Layer normalisation"),
        ("pictures.md", "Asking about a new picture", "Asking about a new picture"),
    )
    for page, words, heading in links:
        pages.setSource(QUrl.fromLocalFile(MANUAL / page))
        cursor = pages.document().find(words)
        cursor.setPosition(cursor.selectionStart() + 1)
        pages.setTextCursor(cursor)
        ui.click(pages.viewport(), QPointF(pages.cursorRect().center()))
        found = pages.document().find(QRegularExpression(f"^{heading}$"))
        assert found.blockFormat().headingLevel()
        bar = pages.verticalScrollBar()  # Near the end of a page, it cannot go as far.
        assert 0 <= pages.cursorRect(found).top() < (100 if bar.value() == bar.maximum() else 5)
