import csv
import json
import math
from collections import Counter
from itertools import pairwise

import numpy as np
import onnxruntime
import pytest
from transformers import next_odds

import nnviz
from nnviz import cli
from nnviz.data.split import TEST, TRAINING
from nnviz.data.texts.recipes import NumberWords
from nnviz.data.texts.task import TextTask
from nnviz.data.texts.tokens import WORD
from nnviz.engine import routes
from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import rewound, trained
from nnviz.export.formats import format_for
from nnviz.insight import whatif
from nnviz.insight.changes import network_changes
from nnviz.insight.doctor import diagnose
from nnviz.insight.report import report
from nnviz.insight.writing import (
    exact_accuracy,
    likeliest,
    sample,
    task_of,
    unknown_notes,
    writing,
)
from nnviz.problems import InputError

PROSE = NumberWords(shape="numbers", count=120).text()
NAMES = "\n".join(files.example("names").setup.task.rows.lines[:300])
SWAPS = "\n".join(f"{a}{b} = {b}{a}" for a in "abcdefghijkl" for b in "abcdefghijkl")
ONE_HEAD = [{"kind": "embed", "neurons": 16}, {"kind": "attention", "skip": 1}]
TEXTS = {"prose": (PROSE, "twenty-s"), "names": (NAMES, "ma"), "questions": (SWAPS, "ab")}


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)


def new(text, layers=ONE_HEAD, **keys):
    return nnviz.new(text, layers=layers, output={"reads": "each"}, **keys)._run


@pytest.mark.parametrize(
    ("text", "lines", "has_answers"),
    [
        (NAMES, True, False),
        ("name\r\n" + "Mary Ann\r\nJoe\r\nZoë\r\n" * 20, True, False),
        (SWAPS, True, True),
        ("".join(f"{a},{a + 1},0=0,{a},{a + 1}\n\n" for a in range(30)), True, True),
        (PROSE, False, False),
        ("The wind is cold,\nso long,\nthe fire is old,\nthe song.\n" * 20, False, False),
    ],
    ids=["names", "a column", "questions", "with commas", "prose", "verse"],
)
def test_a_file_of_lines_is_recognised(tmp_path, text, lines, has_answers):
    (path := tmp_path / "a.txt").write_bytes(text.encode())
    task = files.open_source(str(path)).setup.task
    assert (task.lines, bool(task.questions)) == (lines, has_answers)


def test_a_line_that_spoils_the_questions_is_named():
    assert "'oops'" in new(SWAPS + "\noops").setup.data.notes()[0]


def test_what_cannot_be_learned_line_by_line_is_refused():
    with pytest.raises(InputError, match="a line may have 199 characters"):
        TextTask.of(text=PROSE, lines=True)
    with pytest.raises(InputError, match="must read each step"):
        nnviz.new(NAMES, layers=ONE_HEAD, output={"reads": "last"})


def test_a_file_of_version_2_stays_running_text():
    task = {"kind": "text", "text": NAMES * 30}
    task = run_of({"format": "nnviz", "version": 2, "task": task}).setup.task
    assert (task.lines, task.window) == (False, 12)


def test_only_an_answer_is_learned():
    setup = new("2+3=5\n10+1=11\n", lines=True).setup
    task, shape = setup.task, (2, setup.task.window, -1)

    def spelled(table):
        steps = table[:].reshape(shape)
        return ["".join(task.alphabet[s.argmax()] if s.any() else "·" for s in r) for r in steps]

    assert spelled(setup.examples.x) == ["\n2+3=5··", "\n10+1=11"]
    assert spelled(setup.examples.t) == ["····5\n··", "·····11\n"]


def test_repeated_lines_and_questions_stay_in_one_part():
    repeats = (NAMES, NAMES.upper()), (SWAPS, SWAPS.replace("= ", "= x"))
    for texts in *repeats, (SWAPS, SWAPS.replace(" ", "")):
        parts = new("\n".join(texts)).setup.data.parts
        assert np.array_equal(*np.split(parts, 2))
        assert {TRAINING, TEST} <= set(parts)


def test_spaces_around_the_sign_change_nothing():
    spaced, clean = new(SWAPS.replace("\n", " \r\n\r\n")), new(SWAPS.replace(" ", ""))
    assert spaced.setup.task.alphabet == clean.setup.task.alphabet
    assert spaced.answers.test_error == clean.answers.test_error
    assert sample(spaced, "ab = ") == sample(clean, "ab")
    assert unknown_notes(task_of(spaced), "ab = ") == []


def test_the_depth_of_a_transformer_is_counted_in_blocks():
    run = trained(nnviz.new(SWAPS)._run, 1)
    variants = whatif.variants(run, "depth")
    assert [(v.value, len(v.start.setup.layers)) for v in variants] == [
        (blocks, 3 + 5 * blocks) for blocks in (0, 1, 2, 3, 5)
    ]
    assert variants[2].start.setup.layers == run.setup.layers
    deeper = trained(reshaping.with_one_more_block(run), 1)
    assert network_changes(deeper) == {1: "2 blocks of 32 → 3 blocks of 32"}


def test_merges_are_those_of_the_textbook_on_the_training_part():
    task = TextTask.of(text=PROSE + "qz" * 100, merges=12)
    words = [[*word] for word in WORD.findall(task.text[: round(0.8 * len(task.text))])]
    for merge in task.tokens.merges:
        first, second = (task.tokens.texts[number] for number in merge)
        counts = Counter(pair for word in words for pair in pairwise(word))
        assert counts[first, second] == max(counts.values())
        for word in words:
            while (first, second) in (pairs := [*pairwise(word)]):
                at = pairs.index((first, second))
                word[at : at + 2] = [first + second]
    cut = task.tokens.spelled(task.tokens.numbers_of(task.text).tolist())
    assert len(task.tokens.merges) == 12
    assert "".join(cut) == task.text
    assert cut[:200] == [token for word in words for token in word][:200]


def test_no_merge_comes_from_a_held_out_line():
    data = new(NAMES, merges=200).setup.data
    learned = "\n".join(data.task.rows.lines[row] for row in data.train_rows)
    assert all(learned.count(token) >= 2 for token in data.task.tokens.texts[27:])


@pytest.mark.parametrize("merges", [0, 20])
@pytest.mark.parametrize("causal", [True, False])
def test_the_test_error_is_what_writing_would_score_for_a_character(merges, causal):
    layers = [ONE_HEAD[0], ONE_HEAD[1] | {"causal": causal}]
    run = trained(new(NAMES, layers, merges=merges), 4)
    task, error, characters = run.setup.task, 0.0, 0
    for row in run.setup.data.test_rows:
        context, line = [task.line_break], task.rows.lines[row] + "\n"
        for token in task.tokens.numbers_of(line).tolist():
            error -= math.log(run.answers.predict(task.rows.row_of(context)[None])[0, token])
            context.append(token)
        characters += len(line)
    assert run.answers.test_error == pytest.approx(error / characters)
    assert run.history.test_errors[-1] == pytest.approx(error / characters)


def test_without_its_mask_a_network_cannot_copy_the_test_of_running_text():
    noise = "".join(np.random.default_rng(0).choice([*"abcd"], 4000))
    run = new(noise, [ONE_HEAD[0], ONE_HEAD[1] | {"causal": False}], learning_rate=0.03, window=6)
    run = trained(run, 10)
    assert run.answers.train_error < 0.5
    assert run.answers.test_error > 0.95 * math.log(4)


@pytest.mark.parametrize("merges", [0, 20])
def test_the_baseline_counts_pairs_of_characters(merges):
    run = new(NAMES, merges=merges)
    data, lines = run.setup.data, run.setup.task.rows.lines
    learned, tested = (
        [pair for row in rows for pair in pairwise(f"\n{lines[row]}\n")]
        for rows in (data.train_rows, data.test_rows)
    )
    counts, seconds = Counter(learned), Counter(second for _, second in learned)

    def chance(first, second):
        followers = [count for pair, count in counts.items() if pair[0] == first]
        share = (seconds[second] + 1) / (len(learned) + len(data.task.alphabet))
        return (counts[first, second] + len(followers) * share) / (sum(followers) + len(followers))

    error = -np.mean([math.log(chance(*pair)) for pair in tested])
    assert report(run)["baseline_error"] == pytest.approx(error)


def test_questions_are_answered_and_scored_by_writing(tmp_path, capsys):
    start = new(SWAPS, [{"kind": "embed", "neurons": 32}, ONE_HEAD[1]], epochs=60)
    run, lines, rows = trained(start), start.setup.task.rows, start.setup.data.test_rows
    for each in start, rewound(run, 8), run:
        right = [sample(each, lines.question(row)).strip() == lines.answer(row) for row in rows]
        assert exact_accuracy(each) == np.mean(right)
    assert exact_accuracy(start) == 0
    assert exact_accuracy(run) > 0.9
    assert diagnose(run) == ()
    assert likeliest(run, ["cd", " cd =", "cd= "]) == ["dc"] * 3
    files.save(run, tmp_path / "a.nnviz")
    assert cli.main(["predict", str(tmp_path / "a.nnviz"), "--input", "cd"]) == 0
    assert capsys.readouterr().out == "cd=dc\n"
    assert cli.main(["train", str(tmp_path / "a.nnviz"), "--json", "--plain"]) == 0
    assert json.loads(capsys.readouterr().out)["exact_accuracy"] == exact_accuracy(run)


def test_top_k_draws_only_the_likeliest_and_steps_follow_the_passage():
    run = trained(new(PROSE, merges=10), 2)
    odds, top = next_odds(run, "six"), next_odds(run, "six", top_k=3)
    kept = np.where(odds >= np.sort(odds)[-3], odds, 0)
    assert top == pytest.approx(kept / kept.sum())
    *_, whole = writing(run, "six", 1.0)
    *_, begun = writing(run, "six", 1.0, tokens=4)
    assert begun.text == "".join(piece.text for piece in whole.pieces[:4])
    assert np.array_equal(begun.odds, whole.pieces[4].odds)


@pytest.mark.parametrize("merges", [0, 15])
@pytest.mark.parametrize("name", TEXTS)
def test_files_exports_and_trials_work(tmp_path, name, merges):
    text, beginning = TEXTS[name]
    run, script = trained(new(text, merges=merges), 2), {}
    task, odds = run.setup.task, next_odds(run, beginning)
    exec(format_for(tmp_path / "a.py").content(run), script)
    assert script["odds"](beginning) == pytest.approx(odds)
    assert script["write"](beginning, 40) == sample(run, beginning, 40).split("\n")[0]
    session = onnxruntime.InferenceSession(format_for(tmp_path / "a.onnx").content(run))
    assert session.run(None, {"inputs": task.row_after(beginning)[None]})[0][0] == pytest.approx(
        odds
    )
    table = format_for(tmp_path / "a.csv", "predictions").content(run).decode("utf-8-sig")
    sets = [row["set"] for row in csv.DictReader(table.splitlines(True))]
    assert sets.count("test") == len(run.setup.data.test_rows)

    run = trained(edits.new_weights(run), 2)
    files.save(run, tmp_path / "a.nnviz")
    opened = files.load(tmp_path / "a.nnviz")
    assert opened.setup.task.tokens == task.tokens
    assert np.array_equal(trained(opened, 1).state.parameters, trained(run, 1).state.parameters)
    for setting in "width", "depth", "dropout":
        assert whatif.Outcome.of(whatif.variants(run, setting)[-1].start).test_error > 0


def test_python_gives_probabilities_and_a_transformer():
    run = nnviz.new(NAMES, network="transformer")
    assert "attention" in [layer["kind"] for layer in run.layers]
    assert run.classes[run.probabilities("ma")[0].argmax()] == run.predict("ma")[0]
    iris, flower = nnviz.load("iris"), [5.1, 3.5, 1.4, 0.2]
    assert iris.probabilities(flower).sum() == pytest.approx(1)
    assert iris.classes[iris.probabilities(flower).argmax()] == iris.predict(flower)[0]
    with pytest.raises(InputError, match="A transformer needs"):
        nnviz.load("iris", network="transformer")


@pytest.mark.parametrize("merges", [0, 9])
def test_any_character_has_its_number_and_an_unknown_one_has_none(merges):
    text = "a\0b 🙂é \ud7ffab\n" * 30
    tokens = TextTask.of(text=text, lines=False, merges=merges).tokens
    assert tokens.alphabet == tuple(sorted(set(text)))
    assert "".join(tokens.spelled(tokens.numbers_of(text).tolist())) == text
    assert tokens.spelled(tokens.numbers_of("z\U0010ffffé").tolist()) == ["\ufffd", "\ufffd", "é"]
    assert tokens.numbers_of("").tolist() == []


def test_many_beginnings_get_the_probabilities_that_each_gets_alone():
    run = nnviz.new(NAMES)
    beginnings = [name[:3] for name in NAMES.split()[:130]]
    alone = [next_odds(run._run, beginning) for beginning in beginnings]
    np.testing.assert_allclose(run.probabilities(beginnings), alone, rtol=1e-12)
