"""Cross-validating the runs in Compare, on other threads."""

from collections.abc import Sequence

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.insight.cross_validation import FOLDS, baseline, fold_trial, folds_for, verdict
from nnviz.problems import listed


class CrossValidator(Background):
    """It belongs to the runs that it was started on, and ends when one of them changes."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, 100)
        self.names: list[str] = []  # Of the runs, while it is on.
        self._setups: list[Setup] = []
        self.baseline = np.nan  # What guessing scores.
        self._is_held = False
        session.opened.connect(self.close)  # Compare does not call `follow` while out of sight.

    def hold(self, other: "CrossValidator") -> None:
        """Take on another's scores as they are now, and keep them whatever the runs do."""
        self.names, self._setups, self.baseline = other.names, other._setups, other.baseline
        self.answers, self._is_held = other.answers, True

    def begin(self, names: Sequence[str], runs: Sequence[Run]) -> None:
        with self.session.reporting():
            folds = folds_for([run.setup for run in runs], FOLDS)
            self.names, self._setups = list(names), [run.setup for run in runs]
            self.baseline = round(baseline(runs[-1].setup, folds), 3)
            self.start([fold_trial(r, folds, k) for k in range(FOLDS) for r in runs])
            self.progressed.emit()

    def follow(self, runs: Sequence[Run]) -> None:
        if self.names and not self._is_held and [run.setup for run in runs] != self._setups:
            self.close()

    def close(self) -> None:
        self.names, self._setups = [], []
        self.stop()

    @property
    def scores(self) -> Array:
        """Runs × folds, for the folds that every run has finished."""
        answers, runs = self.answers, len(self.names)
        folds = [answers[fold * runs : (fold + 1) * runs] for fold in range(FOLDS)]
        done = [fold for fold in folds if None not in fold]
        return np.array(done, dtype=float).reshape(len(done), runs).T

    @property
    def is_of_classes(self) -> bool:
        return self._setups[0].task.gives == "classes"

    def written(self, score: float) -> str:
        return percent(score) if self.is_of_classes else figure(score)

    def cells(self) -> list[dict[str, str]]:
        """For each run, its mean and its spread."""
        return [
            {"mean": "–", "spread": "–"}
            if len(scores) < 2
            else {
                "mean": self.written(scores.mean()) if np.isfinite(scores).all() else "blew up",
                "spread": f"± {self.written(scores.std(ddof=1))}",
            }
            for scores in self.scores
        ]

    def conclusion(self) -> str:
        scores, names = self.scores, self.names
        if (done := scores.shape[1]) < FOLDS:
            if self.busy:
                return f"Cross-validating: {done} of {FOLDS} folds are done."
            return f"It was stopped after {done} of {FOLDS} folds, so there is no verdict."
        if (found := verdict(scores)) is None:
            return "No network has a score on every fold, so there is no verdict."
        if len(names) == 1:
            return "Pin this run and change something, to see if the difference is real."
        best, worse, level = (
            listed([f"“{names[k]}”" for k in group], len(names))
            for group in ([found.best], found.worse, found.level)
        )
        if not worse:
            return f"{best} scores highest, but its lead could be chance."
        if not level:
            return f"{best} is better than {worse} by more than chance explains."
        return f"{best} is better than {worse}. Its lead over {level} could be chance."
