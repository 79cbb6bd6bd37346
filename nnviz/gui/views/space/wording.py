"""What the stages of Space, and their axes, are called."""

from nnviz.experiment.setup import Setup
from nnviz.gui.views.names import level_names
from nnviz.insight.space import Projection, Space, code_stage


def stage_name(setup: Setup, stage: int) -> str:
    if stage == 0:
        return "Features" if setup.task.frozen_part else "Input"
    if stage == code_stage(setup):
        return "Map of codes"
    return f"Layer {(stage + 1) // 2} {'sums' if stage % 2 else 'outputs'}"


def axis_names(space: Space, stage: int, projection: Projection) -> tuple[str, str]:
    setup, level = space.setup, (stage + 1) // 2
    if projection.needed == 1:
        is_classifier = setup.task.gives == "classes"
        towards = level_names(setup, len(setup.layers))[0]
        return f"towards {towards if is_classifier else f'more {towards}'}", "principal component"
    if projection.needed == 2:
        return "last layer's plane, across", "last layer's plane, up"
    if projection.directions is not None:
        return "principal plane, across", "principal plane, up"
    names = level_names(setup, level)
    if 0 < level < len(setup.layers):
        names = [f"neuron {name}" for name in names]
    if level and stage != code_stage(setup):
        names = [f"{'sum' if stage % 2 else 'output'} of {name}" for name in names]
    height = setup.task.columns[1] if space.plane else "row number"
    return names[0], names[1] if projection.width == 2 else height
