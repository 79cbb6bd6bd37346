import io
import json
import signal
import subprocess
import sys

import pytest
from making import regression, typed

from nnviz import cli
from nnviz.experiment import files


@pytest.fixture
def nnviz(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert cli.main(line.split()) == status
        out, err = capsys.readouterr()
        return err if status == 2 else json.loads(out) if "--json" in line else out

    return call


def test_train_reports_and_predict_agrees(nnviz):
    results = nnviz("train squares --json -o s.nnviz")
    assert (results["kind"], results["rows"], results["epoch"]) == ("sequence", 16, 3000)
    assert (results["test_error"], results["findings"]) == (None, [])
    window = ",".join(str(n * n) for n in range(17, 31))
    assert nnviz(f"predict s.nnviz --input={window} --json") == {
        "outputs": [results["forecast"][:1]]
    }


def test_a_classifier_predicts_labels(nnviz):
    assert "train accuracy  1\n" in nnviz("train ring -o r.nnviz")
    assert nnviz("predict r.nnviz --input=0,0 --input -3,1 --json")["labels"] == [0, 1]


def test_epochs_are_added(nnviz):
    nnviz("train ring --epochs 60 -o r.nnviz")
    assert nnviz("train r.nnviz --epochs 40 --json") == nnviz("train ring --epochs 100 --json")


def test_a_diverged_run_is_reported_and_saved(nnviz, tmp_path):
    files.save(typed(regression(), optimizer="sgd", learning_rate=5), tmp_path / "a.nnviz")
    results = nnviz("train a.nnviz --json -o b.nnviz", status=3)
    assert results["findings"][0]["code"] == "diverged"
    assert files.load(tmp_path / "b.nnviz").epoch == results["epoch"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train sqares", "squares-naive"),
        pytest.param("train " + "a" * 300, "no file or example", id="long name"),
        pytest.param("predict ring --input=" + "1" * 200_000, "too long", id="long input"),
        ("train gone.nnviz", "No such file"),
        ("train ring --epochs -1", "--epochs"),
        ("train ring -o nowhere/r.nnviz", "no such folder"),
        ("train ring -o rate0.1", "should end in .nnviz"),
        ("--speed 0.5", "at least 1 epoch a second"),
        ("predict ring --input=1", "takes 2 inputs"),
        ("predict ring --input=1,x", "'x'"),
    ],
)
def test_bad_input_gets_one_line(nnviz, line, cause):
    [message] = nnviz(line, status=2).splitlines()
    assert cause in message


def test_ctrl_c_stops_and_still_saves(nnviz, tmp_path, monkeypatch):
    def interrupted(*arguments, slices=cli.train.slices):
        for run in slices(*arguments):
            if run.epoch > 10:
                signal.raise_signal(signal.SIGINT)
            yield run

    monkeypatch.setattr(cli.train, "slices", interrupted)
    results = nnviz("train ring --epochs 1000000000 --json -o r.nnviz")
    assert 10 < files.load(tmp_path / "r.nnviz").epoch == results["epoch"] < 10**6


def test_a_file_that_cannot_be_saved_is_refused_before_training(nnviz, tmp_path, monkeypatch):
    (tmp_path / "r.nnviz").mkdir()
    monkeypatch.setattr(cli.train, "slices", lambda *_: pytest.fail("It trained."))
    assert "Cannot save" in nnviz("train ring -o r.nnviz", status=2)


def test_ctrl_c_while_reading_just_stops(nnviz, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt  # Not the signal, which a job in the background ignores.

    monkeypatch.setattr(files, "open_source", press_ctrl_c)
    assert nnviz("train ring", status=130) == ""


@pytest.mark.parametrize(("is_terminal", "names"), [(True, r"\u03b1, \u03b2"), (False, "α, β")])
def test_names_are_escaped_for_a_terminal_that_lacks_them_and_whole_in_a_file(
    nnviz, tmp_path, monkeypatch, is_terminal, names
):
    (tmp_path / "a.csv").write_text("x,kind\n1,α\n2,β\n3,α\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    nnviz("train a.csv --epochs 0")
    assert names.encode() in sys.stdout.buffer.getvalue()


def test_a_reader_that_leaves_early_is_no_fault(tmp_path):
    (tmp_path / "many.csv").write_text("1,2\n" * 50_000)
    command = [sys.executable, "-P", "-m", "nnviz", "predict", "ring", tmp_path / "many.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("line", ["train ring --epochs 1", "predict ring --input=1,2"])
def test_commands_import_no_qt(line):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "nnviz", *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "nnviz.cli" in imports
    assert "PySide6" not in imports


@pytest.fixture
def pets(tmp_path):
    """Heavy ones are dogs, and the price depends on the coat."""
    rows = (
        f"p{i},{['long', 'short'][i % 2]},{i / 2},{10 + 5 * (i % 2)},{['007', 'dog'][i >= 20]}"
        for i in range(40)
    )
    (tmp_path / "pets.csv").write_text("\n".join(["name,coat,mass,price,kind", *rows]))


def test_a_table_trains_and_its_notes_are_saved(nnviz, pets):
    results = nnviz("train pets.csv --json -o p.nnviz")
    assert (results["rows"], results["classes"]) == (40, ["007", "dog"])
    assert results["test_accuracy"] >= 0.9
    assert "Ignored: 'name' (an identifier)." in results["notes"]
    assert nnviz("train p.nnviz --epochs 0 --json") == results


def test_another_column_can_be_the_target(nnviz, pets):
    assert nnviz("train pets.csv --target Mass --json")["kind"] == "regression"
    assert nnviz("train pets.csv --target 2 --json")["classes"] == ["long", "short"]


def test_a_new_table_is_matched_by_name(nnviz, pets, tmp_path):
    nnviz("train pets.csv -o p.nnviz")
    (tmp_path / "new.csv").write_text("Price;age;mass;coat\n10;3;1,5;long\n15;4;19;curly\n")
    results = nnviz("predict p.nnviz --json new.csv")
    assert results["labels"] == ["007", "dog"]
    assert "'curly'" in results["notes"][0]
    typed = nnviz("predict p.nnviz --input=long,1.5,10 --input=?,19,15 --json")
    assert typed["outputs"] == results["outputs"]
    (tmp_path / "new.csv").write_text("mass,coat\n3,long\n")
    assert "needs 'price'" in nnviz("predict p.nnviz new.csv", status=2)


@pytest.mark.parametrize("written", ["0,0\n3,1", "0,0,0\n3,1,1", "x2 x1\n0 0\n1 3"])
def test_a_table_without_names_is_taken_in_order(nnviz, tmp_path, written):
    (tmp_path / "new.txt").write_text(written)
    typed = nnviz("predict ring --input=0,0 --input=3,1 --json")
    assert nnviz("predict ring new.txt --json")["outputs"] == typed["outputs"]


def test_a_column_of_a_sequence_is_asked_window_by_window(nnviz, tmp_path):
    (tmp_path / "new.txt").write_text("value\n5\n8\n13\n")
    typed = nnviz("predict fibonacci --input=5,8 --input=8,13 --json")
    assert nnviz("predict fibonacci new.txt --json")["outputs"] == typed["outputs"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train pets.csv --target age", "no column 'age'"),
        ("train pets.csv --target coat --target mass", "'coat' is a category"),
        ("train pets.csv -o pets.csv", "should end in .nnviz"),
        ("train ring --target x1", "Only a table"),
        ("predict ring", "TABLE or --input"),
        ("predict ring gone.csv", "No such file"),
        ("predict pets.csv --input=1", "not a .nnviz file"),
    ],
)
def test_bad_use_of_a_table_gets_one_line(nnviz, pets, line, cause):
    [message] = nnviz(line, status=2).splitlines()
    assert cause in message


@pytest.fixture
def cars(nnviz, tmp_path):
    """A German table, whose own cells show what its points and commas mean."""
    rows = (f"{n // 3},{n % 3 * 3};{20 + 5 * n}.000;{30 - n // 2}.500\n" for n in range(3, 33))
    (tmp_path / "cars.csv").write_text("Alter;km;Preis\n" + "".join(rows))
    nnviz("train cars.csv -o cars.nnviz")


@pytest.mark.parametrize(
    "written",
    [
        "Alter;km\n1,250;45.000",
        "Alter\tkm\n1,250\t45.000",
        "Alter\tkm\n1.250\t45,000",
        'Alter,km\n1.250,"45,000"',
        "Alter,km\n1.250,45.000",
    ],
)
def test_new_numbers_that_read_two_ways_are_read_like_the_old(nnviz, cars, tmp_path, written):
    (tmp_path / "new.csv").write_text(written)
    plain = nnviz("predict cars.nnviz --input=1.25,45000 --json")["outputs"]
    assert nnviz("predict cars.nnviz new.csv --json")["outputs"] == plain


def test_typed_numbers_that_read_two_ways_are_never_guessed_at(nnviz, cars):
    plain = nnviz("predict cars.nnviz --input=1.25,45000 --json")
    assert nnviz("predict cars.nnviz --input=1,25;45000 --json") == plain
    assert nnviz("predict cars.nnviz --input=1.250,45000 --json") == plain
    assert "would be 45000" in nnviz("predict cars.nnviz --input=1.25,45.000", status=2)
    assert "takes 1 input, but got 2" in nnviz("predict curve --input=1,2", status=2)


@pytest.mark.parametrize(
    "written", ['x\n120\n"4,500"\n2.125', "id\tx\na\t2.125", 'id,x\na,"4,500"']
)
def test_plain_numbers_far_outside_the_training_data_are_taken_as_written(nnviz, tmp_path, written):
    (tmp_path / "old.csv").write_text(
        "x,y\n" + "".join(f"{n * 30}.5,{n}.1\n" for n in range(1, 30))
    )
    (tmp_path / "new.csv").write_text(written)
    nnviz("train old.csv -o a.nnviz")
    meant = nnviz("predict a.nnviz --input=120 --input=4500 --input=2.125 --json")["outputs"]
    for [answer] in nnviz("predict a.nnviz new.csv --json")["outputs"]:
        assert pytest.approx([answer]) in meant


def test_answers_are_written_beside_their_questions_and_never_over_them(nnviz, cars, tmp_path):
    (tmp_path / "new.csv").write_text(text := "Nr;Alter;km\nA7;2,5;45.000\n")
    [[price]] = nnviz("predict cars.nnviz new.csv -o out.csv --json")["outputs"]
    comma = str(price).replace(".", ",")
    written = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert written == ["Nr;Alter;km;predicted Preis", f"A7;2,5;45.000;{comma}"]
    assert "would replace" in nnviz("predict cars.nnviz new.csv -o new.csv", status=2)
    assert (tmp_path / "new.csv").read_text() == text


def test_an_untrained_network_says_so(nnviz):
    assert "not been trained" in nnviz("predict ring --input=0,0 --json")["notes"][0]


def test_a_terminal_is_sent_no_control_characters_from_a_name(tmp_path, capsys):
    task = {"kind": "classification", "inputs": [0, 1], "labels": ["a", "b\x1b[2J"]}
    (path := tmp_path / "a.nnviz").write_text(
        json.dumps({"format": "nnviz", "version": 2, "task": task})
    )
    cli.main(["train", str(path), "--epochs", "0"])
    cli.main(["predict", str(path), "--input", "1"])
    printed = capsys.readouterr().out
    assert ("\x1b" in printed, "bU+001B[2J" in printed) == (False, True)
