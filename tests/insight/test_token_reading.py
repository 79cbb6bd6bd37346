import nnviz
from nnviz.insight.attention import read_tokens


def test_a_texts_own_middle_dot_is_answered_but_an_unknown_character_is_not():
    layers = [{"kind": "embed", "neurons": 4}]
    run = nnviz.new("a col·lecció " * 9, layers=layers, output={"reads": "each"})._run
    assert [*read_tokens(run, "l·zl", 0).answers] == [0, 1, 3]
