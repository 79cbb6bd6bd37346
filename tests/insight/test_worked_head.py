import numpy as np
import pytest
from calculator import calculated
from transformers import remembering

from nnviz.experiment import files, reshaping
from nnviz.folders import RESOURCES
from nnviz.insight.attention import read_tokens
from nnviz.insight.worksheet.attention import PAGES, WorkedHead
from nnviz.insight.worksheet.update import Worksheet


def test_the_lessons_head_gives_what_pencil_and_paper_give():
    run = files.open_source(str(RESOURCES / "lessons" / "one-head.nnviz"))
    head = WorkedHead(Worksheet(run, 0), 1, 0, 6).head
    assert head.queries.tolist() == [[1, 1], [0, 2], [1, 3]]
    assert head.keys.tolist() == [[0, 1], [1, -1], [1, 0]]
    powers = np.exp(np.array([3, -2, 1]) / np.sqrt(2))
    assert head.mixed[2] == pytest.approx(powers / powers.sum() @ [[2, 1], [0, 3], [2, 4]])


@pytest.mark.parametrize("causal", [True, False])
def test_a_calculator_confirms_every_line(causal):
    worked = WorkedHead(
        Worksheet(reshaping.with_layer(remembering(), 2, causal=causal), 3), 2, 1, 8
    )
    lines = [line for n in range(len(PAGES)) for line in worked.page(n).equations() if line.right]
    assert len(lines) == 4 * 6 + 2 * (6 if causal else 9)
    for line in lines:
        assert calculated(line.right.numbers) == pytest.approx(
            calculated(line.left.numbers), abs=1e-6
        )


def test_with_the_mask_its_numbers_are_those_of_the_whole_row():
    run = remembering()
    whole, worked = read_tokens(run, "", 3).head(2, 1), WorkedHead(Worksheet(run, 3), 2, 1, 6).head
    assert worked.shares == pytest.approx(whole.shares[:3, :3])
    assert worked.mixed == pytest.approx(whole.mixed[:3])


def test_a_long_vector_is_cut_short_and_says_so():
    run = files.example("reverse")
    page = WorkedHead(Worksheet(run, 0), 2, 0, 4).page(0)
    *numbers, end = page.part(0)[0].left.numbers.split("\n")
    assert (len(numbers), end) == (16, r"\ldots)")
    assert page.text.endswith("Shown: the first 16 of 32.")
