"""A lesson's text: Markdown, with formulas between dollar signs and facts between braces.

A lesson may come from a stranger. So HTML, pictures and links are not part of this Markdown, and
stay as they were typed.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

BLANK = re.compile(r"\{(\w+)\}")  # Where a text quotes a fact.


def facts_in(text: str) -> list[str]:
    """The names of those that it quotes. In formulas and in code, braces are only braces."""
    texts = _words(_markdown().parse(text))
    return [name for words in texts for name in BLANK.findall(words.content)]


def as_html(
    text: str,
    fact: Callable[[str], str],
    formula: Callable[[str, bool], str],
    is_one_line: bool = False,
) -> str:
    """`fact` writes a fact's value. `formula` gives HTML for LaTeX, on its own line or not."""
    markdown = _markdown()
    tokens = markdown.parseInline(text) if is_one_line else markdown.parse(text)
    for words in _words(tokens):
        words.content = BLANK.sub(lambda blank: fact(blank[1]), words.content)
    for token in _flattened(tokens):
        if token.type == "math_inline":
            token.type, token.content = "html_inline", formula(token.content, False)
        elif token.type == "math_inline_double":
            token.type, token.content = "html_inline", formula(token.content, True)
        elif token.type == "math_block":
            shown = formula(token.content.strip(), True)
            token.type, token.content = "html_block", f"<p align='center'>{shown}</p>"
    return str(markdown.renderer.render(tokens, markdown.options, {})).strip()


def as_code(latex: str) -> str:
    """For a formula that cannot be set."""
    return f"<code>{html.escape(latex)}</code>"


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Here, for a quick launch.
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.disable(["link", "image", "autolink", "reference"])
    # With neither spaces inside nor digits outside, "$5 and $10" is no formula.
    return markdown.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
    )


def _flattened(tokens: list["Token"]) -> Iterator["Token"]:
    for token in tokens:
        yield from token.children or [token]


def _words(tokens: list["Token"]) -> list["Token"]:
    return [token for token in _flattened(tokens) if token.type == "text"]
