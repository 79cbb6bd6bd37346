"""A run's results, summed up."""

from typing import Any

from nnviz.data.tasks import SequenceTask, Task
from nnviz.experiment.run import Run
from nnviz.insight import scores
from nnviz.insight.backtest import TOO_LONG_TO_BACKTEST, backtest, forecast_range
from nnviz.insight.doctor import diagnose
from nnviz.insight.importance import has_importance, importance, is_too_large
from nnviz.insight.writing import exact_accuracy, sample, scoring_of


def report(run: Run) -> dict[str, Any]:
    """What `nnviz train --json` prints."""
    data, task, answers = run.setup.data, run.setup.task, run.answers
    results: dict[str, Any] = {"kind": task.kind}
    notes = data.notes()
    if task.target_names:
        results["target"] = list(task.target_names)
    results |= {"rows": len(task.inputs), "epoch": run.epoch, "train_error": answers.train_error}
    if len(data.validation_rows):
        results["validation_error"] = answers.validation_error
    results |= {"test_error": answers.test_error, "split": task.split}
    if data.test_words:
        results["test_set"] = data.test_words
    if data.untested:
        results["untested_classes"] = data.untested
    if run.best_epoch is not None:
        results["best_epoch"] = run.best_epoch
    if scores.stopped_early(run):
        notes.append(scores.early_stopping_note(run))
    if run.setup.training.patience and not len(data.validation_rows):
        notes.append("Patience had no effect, because there are no validation rows.")
    if task.gives == "classes":
        results |= _of_classes(run, task)
    elif task.gives == "tokens":
        results |= _of_text(run)
    elif task.gives == "numbers" and len(data.test_rows):
        results["test_r2"] = answers.r2(data.test_rows)
        if not isinstance(task, SequenceTask):  # Its baseline is to repeat the last value.
            results["baseline_r2"] = scores.baseline_r2(data, data.test_rows)
    if has_importance(run.setup) and is_too_large(run.setup):
        notes.append("This network has too many inputs to measure the importance of each one.")
    elif has_importance(run.setup):
        results["importance"] = dict(zip(task.columns, importance(run).tolist(), strict=True))
    if isinstance(task, SequenceTask):
        results["forecast"] = answers.forecast(run.about.horizon).tolist()
        if test := backtest(run):
            low, high = forecast_range(run, test)
            results |= {"forecast_low": low.tolist(), "forecast_high": high.tolist()}
            results |= {"backtest_error": test.error, "baseline_error": test.baseline_error}
        elif len(data.train_rows) > 1:
            notes.append(TOO_LONG_TO_BACKTEST)
    findings = [{"code": f.code, "message": f.message, "fix": f.fix.text} for f in diagnose(run)]
    return results | {"notes": notes, "findings": findings}


def _accuracies(run: Run) -> dict[str, Any]:
    data, rows = run.setup.data, run.setup.data.test_rows
    results = {"train_accuracy": run.answers.accuracy(data.train_rows)}
    if len(rows):
        results["test_accuracy"] = run.answers.accuracy(rows)
        results["baseline_accuracy"] = (
            scoring.baseline_accuracy(rows)
            if (scoring := run.setup.text_scoring)
            else scores.baseline_accuracy(data, rows)
        )
    return results


def _of_text(run: Run) -> dict[str, Any]:
    scoring, results = scoring_of(run), _accuracies(run)
    if len(run.setup.data.test_rows):
        results = {"scored_on": scoring.words} | results
        if run.setup.training.loss == "cross_entropy":
            results["baseline_error"] = scoring.baseline_error
        if scoring.task.questions:
            results["exact_accuracy"] = exact_accuracy(run)
    return results | {"sample": sample(run)}


def _of_classes(run: Run, task: Task) -> dict[str, Any]:
    results = {"classes": list(task.classes), **_accuracies(run)}
    if len(rows := run.setup.data.test_rows):
        found = scores.class_scores(scores.confusion_matrix(run, rows))._asdict()
        results["per_class"] = {
            str(name): {score: float(values[k]) for score, values in found.items()}
            for k, name in enumerate(task.classes)
        }
    return results
