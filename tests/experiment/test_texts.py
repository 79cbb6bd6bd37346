import csv
import json
import tracemalloc
import unicodedata

import numpy as np
import onnxruntime
import pytest
from transformers import next_odds

import nnviz
from nnviz import cli
from nnviz.data.dataset import prepare
from nnviz.data.tables.reading import Choices
from nnviz.data.texts.prose import is_prose
from nnviz.data.texts.recipes import spelled
from nnviz.data.texts.task import TextTask
from nnviz.engine import routes
from nnviz.experiment import edits, files, pins
from nnviz.experiment.trainer import rewound, trained
from nnviz.export.formats import format_for
from nnviz.insight import whatif
from nnviz.insight.doctor import diagnose
from nnviz.insight.writing import sample, words_of
from nnviz.problems import InputError

RHYME = "Кот спит на окне, а пёс ждёт у двери.\nДождь идёт, и в саду тихо.\n" * 3


@pytest.fixture(scope="module")
def words():
    return trained(files.example("words"), 12)


@pytest.fixture(scope="module")
def rhyme():
    return trained(edits.new_run(TextTask.of(text=RHYME)))


def test_numbers_are_spelled_as_in_english():
    assert [*map(spelled, (7, 40, 99, 300, 412, 2001, 9870))] == [
        "seven", "forty", "ninety-nine", "three hundred", "four hundred and twelve",
        "two thousand and one", "nine thousand eight hundred and seventy",
    ]  # fmt: skip


def test_the_example_goes_from_noise_to_words_and_rewinds(words):
    def real_share(run):
        return np.mean([w.is_real for w in words_of(run.setup.task, sample(run, length=500))])

    assert real_share(rewound(words, 0)) < 0.1
    assert real_share(words) > 0.9
    assert diagnose(words) == ()
    assert sample(rewound(words, 2), "six") == sample(trained(files.example("words"), 2), "six")
    assert words.answers.test_error == pytest.approx(words.history.test_errors[-1], rel=1e-6)


def test_a_short_text_is_learned_by_heart(rhyme):
    assert sample(rhyme, "Кот спит на ок", 50, temperature=0) == RHYME[14:64]
    assert diagnose(rhyme) == ()


def test_the_temperature_is_a_power_of_the_odds(words):
    usual = words.answers.predict(words.setup.task.row_after("twenty-")[None])[0]
    assert next_odds(words, "twenty-") == pytest.approx(usual)
    assert next_odds(words, "twenty-", 0.5) == pytest.approx(usual**2 / np.sum(usual**2))


def test_characters_are_drawn_by_their_odds(words):
    odds, task = next_odds(words, "twenty-"), words.setup.task
    runs = (edits.with_settings(words, words.setup.layers, words.setup.training.but(seed=seed))
            for seed in range(400))  # fmt: skip
    drawn = task.tokens.numbers_of(
        "".join(sample(run, "twenty-", 1, temperature=1) for run in runs)
    )
    assert np.bincount(drawn, minlength=len(odds)) / 400 == pytest.approx(odds, abs=0.07)


@pytest.mark.parametrize("order", ["shuffled", "fixed"])
def test_both_routes_learn_alike_from_part_of_a_long_text(monkeypatch, order):
    start = edits.with_training(edits.with_layer(files.example("words"), 0, neurons=5), order=order)
    compiled = trained(start, 2)
    monkeypatch.setattr(routes, "always_plain", True)
    assert trained(start, 2).state.parameters == pytest.approx(compiled.state.parameters, abs=1e-9)


def test_rows_spell_out_their_windows():
    data = prepare(TextTask.of(text="abca", window=2), 0)
    assert data.x[:].tolist() == [[1, 0, 0, 0, 1, 0], [0, 1, 0, 0, 0, 1]]
    assert data.targets(0)[:].tolist() == [[0, 0, 1], [1, 0, 0]]


def test_no_character_is_in_two_parts():
    data = files.example("words").setup.data
    reach = np.arange(data.task.window + 1)
    parts = data.train_rows, data.validation_rows, data.test_rows
    seen = [np.unique(rows[:, None] + reach) for rows in parts]
    assert np.array_equal(np.concatenate(seen), np.arange(len(data.task.text)))
    assert len(seen[2]) == pytest.approx(len(data.task.text) / 10, abs=1)


def test_a_million_characters_take_little_memory_and_over_five_are_refused(tmp_path):
    task = TextTask.of(text=(RHYME * 6000)[:1_000_000])
    assert len(task.rows.numbers) == 1_000_000  # Now, since tracing would slow this down.
    tracemalloc.start()
    run = edits.new_run(task)
    assert run.answers.train_error > 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    files.save(run, tmp_path / "long.nnviz")
    assert files.load(tmp_path / "long.nnviz").setup.task == run.setup.task
    with pytest.raises(InputError, match="5,000,001 characters"):
        TextTask.of(text="ab" * 2_500_000 + "c")


def test_rare_characters_share_a_neuron_and_are_never_written():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 1500)))
    run = edits.new_run(TextTask.of(text=text + text[-1000:]))
    assert run.setup.task.outputs == 1024
    assert set(text[-1000:]) < set(run.setup.task.alphabet)
    assert "rarest 477 characters" in run.setup.data.notes()[0]
    assert next_odds(run, text[100:104])[-1] == 0


PROSE = [
    RHYME,
    "It was late, and the train had gone. " * 9,
    'She said, "Wait,"\nand paid 1,000 for it; then\nshe left the shop and went home again\n',
    "The wind is cold,\nthe night is long,\nthe fire is old,\nand so is the song,\n" * 2,
    "今天下雨，我们在家里看书。\n明天天晴，我们去公园散步。\n" * 4,
    "बारिश हो रही है और हम घर पर किताब पढ़ रहे हैं।\n" * 3,
    "anna\nbruno\ncarla\ndmitri\nelena\nfarid\ngreta\nhugo\nines\njonas\nkira\n",
    "one two three four\nfour one two three\nthree four one two\ntwo three four one\n",
]
TABLES = [
    "name,colour,kind\napple,red,fruit\nleek,green\nplum,blue,fruit,sweet\nkale,green,leaf\n",
    "review,label\nWhat a lovely film.,good\nI fell asleep twice,bad\nNot for me at all,bad\n",
    "label\ttext\nspam\tYou have won a prize!\nham\tSee you at the station.\nham\tGood night.\n",
    "sky wind play\nsunny weak yes\nsunny strong no\nrainy weak\nrainy strong no\ncloudy weak yes",
    "sunny, very weak, yes\nsunny, strong, no\nrainy, weak, yes\nrainy, very strong, no\n",
    "New York City 8\nLos Angeles 4\nChicago 3\nSan Antonio 1\nSalt Lake City 2\nBoston 1\n",
    "1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, oops",
]


def test_prose_is_told_from_tables_even_broken_ones():
    assert [text for text in PROSE if not is_prose(text)] == []
    assert [text for text in TABLES if is_prose(text)] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1251", "apart"])
def test_a_file_is_the_same_text_however_it_was_saved(tmp_path, encoding):
    path, text = tmp_path / "rhyme.txt", RHYME.replace("\n", "\r\n")
    is_apart = encoding == "apart"
    path.write_bytes(
        unicodedata.normalize("NFD", text).encode() if is_apart else text.encode(encoding)
    )
    assert files.open_source(str(path)).setup.task.text == RHYME


def test_a_broken_table_is_refused_unless_it_is_called_a_text(tmp_path):
    (path := tmp_path / "plants.txt").write_text(TABLES[0])
    with pytest.raises(InputError, match="cells"):
        files.open_source(str(path))
    assert files.open_source(str(path), Choices(kind="text")).setup.task.text == TABLES[0]


def test_a_saved_run_goes_on_with_its_pins(rhyme, tmp_path):
    run = trained(edits.with_task_settings(pins.pinned(rhyme), window=5), 3)
    files.save(run, tmp_path / "a.nnviz")
    opened = files.load(tmp_path / "a.nnviz")
    assert np.array_equal(trained(opened, 2).state.parameters, trained(run, 2).state.parameters)
    assert sample(pins.shown(opened)[0].run) == sample(rhyme)
    assert pins.shown(edits.with_text(opened, PROSE[1])) == ()


def test_what_if_varies_what_suits_a_text(rhyme):
    assert [v.value for v in whatif.variants(rhyme, "activation")] == ["softmax"]
    narrow = whatif.variants(rhyme, "width", [2])[0].start
    assert whatif.Outcome.of(trained(narrow, 2)).train_error > rhyme.answers.train_error


def test_the_doctor_sees_a_text_that_is_not_learned(rhyme):
    stuck = trained(edits.with_training(edits.reset(rhyme), learning_rate=1e-7), 20)
    assert [finding.code for finding in diagnose(stuck)] == ["no_better_than_guessing"]


def test_the_exports_answer_as_the_network_does(rhyme, tmp_path):
    task, script = rhyme.setup.task, {}
    exec(format_for(tmp_path / "a.py").content(rhyme), script)
    assert script["write"]("Дождь?", 80) == sample(rhyme, "Дождь?", 80)
    session = onnxruntime.InferenceSession(format_for(tmp_path / "a.onnx").content(rhyme))
    rows = np.array([task.row_after("а пёс"), task.row_after("what?")])
    assert session.run(None, {"inputs": rows})[0] == pytest.approx(rhyme.answers.predict(rows))
    table = format_for(tmp_path / "a.csv", "predictions").content(rhyme).decode("utf-8-sig")
    assert [*csv.reader(table.splitlines(True))][1] == ["Кот спит на ", "training", "о", "о"]


def test_the_command_line_trains_and_writes(tmp_path, capsys):
    (text := tmp_path / "rhyme.md").write_text(RHYME, "utf-8")
    saved = str(tmp_path / "a.nnviz")
    assert cli.main(["train", str(text), "--json", "-o", saved]) == 0
    results = json.loads(capsys.readouterr().out)
    assert (results["kind"], len(results["sample"])) == ("text", 300)
    assert cli.main(["predict", saved, "--input", "Кот спит на о", "--temperature", "0"]) == 0
    assert capsys.readouterr().out.startswith(RHYME)


def test_python_learns_a_string(rhyme):
    run = nnviz.new(RHYME).train()
    assert run.write("Кот") == sample(rhyme, "Кот")
    assert run.predict(["Кот спит на о", "а пёс ждёт у дв"]).tolist() == ["к", "е"]
    with pytest.warns(UserWarning, match="Not in the text.*'z'"):
        run.write("z", 1)
    with pytest.raises(InputError, match=r"nnviz\.load"):
        nnviz.new("flowers.csv")
