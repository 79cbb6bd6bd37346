"""The test must be new to the network: in time, by group, or as the user gave it."""

import json
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnviz
from nnviz import cli
from nnviz.data.split import TEST, TRAINING, VALIDATION
from nnviz.experiment import edits, files
from nnviz.experiment.document import document_of, run_of
from nnviz.insight.cross_validation import fold_start, folds_for
from nnviz.problems import InputError

FAULTS = Path(__file__).parent.parent / "faults"


def table(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def noise(rows, seed=0):
    return dict(zip(("a", "b", "y"), np.random.default_rng(seed).normal(size=(3, rows)).round(4)))  # noqa: B905


def data_of(source, **options):
    return nnviz.load(source, **options)._run.setup.data


def trained(capsys, *arguments):
    assert cli.main(["train", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def assert_in_order(days, parts):
    stretches = [days[parts == part] for part in (TRAINING, VALIDATION, TEST)]
    assert stretches[0].max() < stretches[1].min() <= stretches[1].max() < stretches[2].min()
    assert len(stretches[2]) == pytest.approx(len(days) / 4, abs=3)


def test_unrelated_walks_score_poorly(capsys):
    results = trained(capsys, FAULTS / "walks.csv")
    assert (results["split"], results["test_set"]) == (
        "time",
        "the latest rows, in order of 'date'",
    )
    assert results["test_r2"] < 0.2
    assert trained(capsys, FAULTS / "walks.csv", "--split", "random")["test_r2"] > 0.7


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"])
@pytest.mark.parametrize("order", ["newest first", "shuffled"])
def test_dates_are_split_in_time_and_each_stays_whole(tmp_path, form, order):
    days = np.repeat(np.arange(120), 3)[::-1]
    days = np.random.default_rng(0).permutation(days) if order == "shuffled" else days
    cells = [(date(2021, 11, 3) + timedelta(int(day))).strftime(form) for day in days]
    assert_in_order(days, data_of(table(tmp_path / "t.csv", date=cells, **noise(360))).parts)


def test_the_hours_of_a_day_stay_together_in_a_frame():
    hours = np.arange(400) * 8
    frame = pd.DataFrame(
        {"at": pd.Timestamp(2020, 1, 1) + pd.to_timedelta(hours, "h")} | noise(400)
    )
    assert_in_order(hours // 24, nnviz.new(frame, "y")._run.setup.data.parts)


def test_years_and_months_say_when(tmp_path):
    months = np.random.default_rng(0).permutation(200)
    path = table(tmp_path / "t.csv", year=2000 + months // 12, month=1 + months % 12, **noise(200))
    assert_in_order(months, data_of(path).parts)


def test_a_date_of_birth_or_a_cars_year_is_not_when_the_row_happened(tmp_path):
    days, other = (np.random.default_rng(seed).permutation(200) for seed in (0, 1))
    born, seen = (np.datetime64("1990-01-01") + offsets for offsets in (other, days))
    path = table(tmp_path / "t.csv", DateOfBirth=born, year=1990 + other % 30, **noise(200))
    assert data_of(path).test_words == "random rows"
    assert_in_order(days, data_of(table(path, dob=born, visit=seen, **noise(200))).parts)


def test_folds_in_time_learn_only_from_earlier_rows():
    run = files.open_source(str(FAULTS / "walks.csv"))
    folds, times = folds_for([run.setup], 4), run.setup.task.times
    for fold in range(4):
        learned = fold_start(run, folds, fold).setup.task.times
        assert len(learned) == np.count_nonzero(times < times[folds == fold].min())
        assert learned.max() < times[folds == fold].min()


@pytest.fixture
def visits(tmp_path):
    """Each patient has measurements of their own, and a diagnosis that means nothing."""
    random, who = np.random.default_rng(0), np.arange(400) % 80
    x = random.normal(size=(80, 12))[who] + random.normal(size=(400, 12)) / 50
    columns = {f"m{k}": column.round(3) for k, column in enumerate(x.T)}
    names, ill = [f"Patient{k}Name" for k in who], np.array(["no", "yes"])[who % 2]
    return table(tmp_path / "visits.csv", who=names, **columns, ill=ill), who


def test_a_patients_rows_stay_together_and_their_names_are_not_saved(visits, tmp_path, capsys):
    (path, who), saved = visits, tmp_path / "saved.nnviz"
    results = trained(capsys, path, "--group", "who", "-o", saved)
    assert results["test_accuracy"] < 0.75
    assert results["test_set"] == "random groups by 'who'"
    assert b"Patient7Name" not in saved.read_bytes()
    run = edits.with_training(files.load(saved), seed=5)
    folds = folds_for([run.setup], 5)
    assert "who" not in run.setup.task.columns
    assert len({*run.setup.data.parts}) == 3
    for shares in run.setup.data.parts, folds:
        assert len({*zip(who, shares, strict=True)}) == 80


def test_python_takes_a_group_by_name_or_for_each_row(visits):
    frame, who = pd.read_csv(visits[0]), visits[1]
    by_name = nnviz.new(frame, "ill", group="who")._run.setup.data
    by_row = nnviz.new(frame.iloc[:, 1:-1].to_numpy(), frame["ill"], group=who)._run.setup.data
    assert np.array_equal(by_name.parts, by_row.parts)
    assert len({*zip(who, by_row.parts, strict=True)}) == 80


@pytest.mark.parametrize("patients", [2, 3, 10])
def test_a_few_large_groups_still_give_a_test(patients):
    who = np.arange(120) % patients
    parts = nnviz.new(pd.DataFrame(noise(120)), "y", group=who)._run.setup.data.parts
    assert {*parts} == {TRAINING, TEST}
    assert len({*zip(who, parts, strict=True)}) == patients


def test_a_given_table_is_the_whole_test(tmp_path, capsys):
    x = np.random.default_rng(0).normal(size=(2, 230)).round(3)
    side = np.where(x[0] > 0, "left", "right")
    train = table(tmp_path / "train.csv", a=x[0, :200], b=x[1, :200], side=side[:200])
    swapped = np.where(x[0] > 0, "Right", "Left")
    test = table(tmp_path / "test.csv", Side=swapped[200:], b=x[1, 200:], a=x[0, 200:])
    results = trained(capsys, train, "--test", test, "-o", tmp_path / "n.nnviz")
    assert (results["split"], results["classes"]) == ("given", ["left", "right"])
    assert results["test_accuracy"] < 0.1
    assert results["test_set"] == "your own test rows"
    for data in (
        data_of(tmp_path / "n.nnviz", seed=3),
        nnviz.new(x.T[:200], side[:200], test=(x.T[200:], side[200:]))._run.setup.data,
        nnviz.new(pd.read_csv(train), "side", test=pd.read_csv(test))._run.setup.data,
    ):
        assert np.array_equal(data.task.inputs[data.test_rows], x.T[200:])
        assert len(data.validation_rows) == 40
    assert "160 with a copy in training" in data_of(train, test=train, split="given").test_words


def test_a_patient_or_a_row_of_the_given_test_is_not_trained_on(visits, tmp_path):
    frame = pd.read_csv(visits[0])
    train, test = frame[:320], frame[390:].assign(who=frame.who.str.upper())
    paths = [table(tmp_path / f"{k}.csv", **part) for k, part in enumerate((train, test))]
    for run in (
        nnviz.load(paths[0], group="who", test=paths[1]),
        nnviz.new(train, "ill", group="who", test=paths[1]),
        nnviz.new(train, "ill", group="who", test=test),
        nnviz.new(train.iloc[:, :-1], train.ill, group="who", test=(test.iloc[:, :-1], test.ill)),
    ):
        others = train[np.arange(320) % 80 < 70]
        assert np.array_equal(run._run.setup.task.inputs, pd.concat([others, test]).iloc[:, 1:-1])
    data = nnviz.new(train.iloc[:, 1:], "ill", test=frame.iloc[300:, 1:])._run.setup.data
    assert np.array_equal(data.task.inputs, frame.iloc[:, 1:-1])
    assert data.test_rows.tolist() == [*range(300, 400)]


def test_a_test_table_may_have_no_header(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50, 3)).round(3)
    for name, part in ("train.csv", rows[:40]), ("test.csv", rows[40:]):
        np.savetxt(tmp_path / name, part, "%g", ",")
    data = data_of(tmp_path / "train.csv", test=tmp_path / "test.csv")
    assert np.array_equal(data.task.targets[data.test_rows, 0], rows[40:, 2])


def test_what_cannot_be_the_test_is_refused(tmp_path):
    train = table(tmp_path / "train.csv", **noise(30))
    bare = table(tmp_path / "bare.csv", a=[1, 2], b=[3, 4])
    for source, options, cause in (
        (train, {"test": bare}, "right answers too, in 'y'"),
        (train, {"test": train, "split": "time"}, "not both"),
        (train, {"test": tmp_path}, "not trained on pictures"),
        (train, {"group": "y", "target": "y"}, "both the target and the group"),
        ("squares", {"test": train}, "its own end"),
        ("squares", {"split": "random"}, "its own end"),
    ):
        with pytest.raises(InputError, match=cause):
            nnviz.load(source, **options)


def test_a_class_that_is_never_tested_is_named_beside_the_score(tmp_path, capsys):
    path = table(tmp_path / "t.csv", **noise(50) | {"y": ["cat", "dog"] * 24 + ["eel"] * 2})
    assert trained(capsys, path)["untested_classes"] == ["eel"]
    assert "random rows; it lacks 'eel'" in repr(nnviz.load(path))
    cli.main(["train", str(path)])
    assert "random rows; it lacks 'eel'" in capsys.readouterr().out


def test_the_doctor_names_both_parts_of_a_total(capsys):
    [leak] = [f for f in trained(capsys, FAULTS / "parts.csv")["findings"] if f["code"] == "leak"]
    assert leak["fix"] == "Ignore 'adults', 'children'"
    assert "'adults', 'children'" in leak["message"]


@pytest.mark.parametrize(
    ("formula", "named"),
    [
        (lambda x: x.b - x.d, "bd"),
        (lambda x: x.a * x.c, "ac"),
        (lambda x: ((x.a + x.b + x.c) / 3).round(), "abc"),
        (lambda x: x.a + x.b + np.random.default_rng(1).normal(0, 4, len(x)), ""),
        (lambda x: x.a + x.b + x.c + x.d, ""),  # Adding is what it is there to learn.
    ],
)
def test_other_formulas_are_leaks_too(formula, named):
    x = pd.DataFrame(np.random.default_rng(0).integers(20, 100, (150, 4)), columns=[*"abcd"])
    findings = nnviz.new(x.assign(y=formula(x)), "y").report()["findings"]
    fixes = [finding["fix"] for finding in findings if finding["code"] == "leak"]
    assert fixes == ([f"Ignore {', '.join(map(repr, named))}"] if named else [])


def letters(count, seed):
    return "".join(np.random.default_rng(seed).choice([*"abcdefg "], count))


def test_a_copied_end_of_a_text_gets_no_score():
    results = nnviz.new(letters(1500, 0) * 4).report()
    assert "test_accuracy" not in results
    assert np.isnan(results["test_error"])
    assert any("copy of earlier text" in note for note in results["notes"])


def test_only_the_new_part_of_a_texts_end_is_scored_but_an_older_file_keeps_its_split():
    text = letters(5400, 0) + letters(200, 1) + letters(5400, 0)[1000:1200] + letters(200, 2)
    run = nnviz.new(text)._run
    answers = run.setup.data.test_rows + run.setup.task.window
    assert not {*answers} & {*range(5600, 5800)}
    assert len(answers) > 380
    document = json.loads(json.dumps(document_of(run)))
    assert np.array_equal(run_of(document).setup.data.parts, run.setup.data.parts)
    old = run_of({"format": "nnviz", "version": 2, "task": {"kind": "text", "text": text}})
    assert old.setup.data.test_rows.tolist() == [*range(5400, 5988)]
