"""Small networks with attention."""

from nnviz.experiment import edits, files, skips
from nnviz.experiment.settings import Layer


def remembering(heads=2):
    """One block, on five symbols."""
    run = edits.with_generator(files.example("remember"), gap=4, rows=40)
    last = run.setup.layers[-1].but(reads="last")
    return edits.with_layers(run, (Layer.of(kind="embed", neurons=4), *skips.block(4, heads), last))
