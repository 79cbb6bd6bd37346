"""Changing the layers in mid-run, keeping the epoch and what was learned.

`edits.with_layers` is for starting again with other layers.
"""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from math import gcd
from typing import Any

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.kinds import KINDS
from nnviz.engine.kinds.dense import DENSE
from nnviz.engine.kinds.embed import EMBED
from nnviz.engine.layer import LayerKind, Shape
from nnviz.experiment import edits, skips
from nnviz.experiment.events import Event, State
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.experiment.transfer import NEW, Transfer
from nnviz.problems import InputError, listed

ROUNDING = 1e-9  # Outputs that move by less than this count as the same.


def with_layer(run: Run, k: int, /, **changes: Any) -> Run:
    """Other settings for one layer. Neurons are added, or taken away, at its end."""
    layers = list(run.setup.layers)
    key = layers[k].width_key
    if key and isinstance(width := changes.get(key), int):
        for n in skips.sharing_width(layers, k):
            silenced = [neuron for neuron in layers[n].silenced if neuron < width]
            layers[n] = layers[n].but_where_it_has(neurons=width, filters=width, silenced=silenced)
    if isinstance(heads := changes.get("heads"), int) and layers[k].silenced_heads:
        changes["silenced_heads"] = [head for head in layers[k].silenced_heads if head < heads]
    layers[k] = layers[k].but(**changes)
    return with_layers(run, layers, range(len(layers)))


def arranged(run: Run, order: Sequence[int | Layer]) -> Run:
    """Add, remove or move layers. `order` lists the places of those that stay, and any new ones."""
    fresh = {"silenced": (), "silenced_heads": (), "frozen": False}
    order = [item if isinstance(item, int) else item.but_where_it_has(**fresh) for item in order]
    layers = skips.rearranged(run.setup.layers, order)
    return with_layers(run, layers, [item if isinstance(item, int) else NEW for item in order])


def with_one_more_layer(run: Run) -> Run:
    """Before the last layer, and like the last dense one."""
    last = len(run.setup.layers) - 1
    return arranged(run, [*range(last), edits.next_layer(run.setup), last])


def with_block(run: Run, place: int, heads: int = 1) -> Run:
    """A transformer's block, before the layer at this place. At first it changes no answer."""
    count, block = len(run.setup.layers), skips.block(run.setup.net.shapes[place][-1], heads)
    return arranged(run, [*range(place), *block, *range(place, count)])


def place_for_block(setup: Setup) -> int | None:
    """After the last embed layer, attention layer or skip that hands on steps, if there is one."""
    ends = [
        k
        for k, at in enumerate(setup.layers[:-1], 1)
        if at.skip or at.has("heads") or at.has("positions")
    ]
    return max((end for end in ends if len(setup.net.shapes[end]) == 2), default=None)


def with_one_more_block(run: Run) -> Run:
    """With as many heads as the attention before it, if they can share its channels."""
    place = place_for_block(run.setup) or 0
    heads = [at.heads for at in run.setup.layers[:place] if at.has("heads")]
    return with_block(run, place, gcd(heads[-1] if heads else 1, run.setup.net.shapes[place][-1]))


def kinds_for(setup: Setup, place: int) -> list[LayerKind]:
    """The kinds, other than dense, that can read what would reach a new layer at this place."""
    shapes = setup.net.shapes
    if place == 0:  # A norm layer would only repeat the scaling. An embedding stays first.
        first = [] if setup.layers[0].declared is EMBED else KINDS
        return [kind for kind in first if kind.input_axes and kind.suits(shapes[0])]
    before = setup.layers[place - 1]

    def shape_for(kind: LayerKind) -> Shape:
        """What a recurrent layer hands on depends on the layer that follows it."""
        following = Layer.of(kind=kind.name)
        return before.declared.plan(before, shapes[place - 1], [following]).shape

    return [kind for kind in KINDS if kind not in (DENSE, EMBED) and kind.suits(shape_for(kind))]


def why_it_stays(setup: Setup, k: int) -> str | None:
    """The reason why none of this layer's neurons can be deleted, if there is one."""
    if k == len(setup.layers) - 1:
        return "The last layer's size follows the data."
    if setup.layers[k].width_key is None:
        return f"A {setup.layers[k].kind} layer's size follows the layer before it."
    if setup.net.layers[k].channels == 1:
        return "A layer needs at least one neuron. Remove the layer instead."
    return None


def without_neuron(run: Run, k: int, neuron: int) -> Run:
    """Where neurons share their weights, as those of one filter do, they all go."""
    if reason := why_it_stays(run.setup, k):
        raise InputError(reason)
    layers, count = list(run.setup.layers), run.setup.net.layers[k].channels
    gone = neuron % count
    sharing, left = skips.sharing_width(layers, k), count - 1
    for n in sharing:
        silenced = [j - (j > gone) for j in layers[n].silenced if j != gone]
        layers[n] = layers[n].but_where_it_has(silenced=silenced, neurons=left, filters=left)
    staying = dict.fromkeys(sharing, np.delete(np.arange(count), gone))
    return _transferred(run, edits.setup_with(run, tuple(layers)), range(len(layers)), staying)


def with_layers(run: Run, layers: Sequence[Layer], sources: Sequence[int] | None = None) -> Run:
    """`sources` has each layer's old place, or NEW. Without it, layers are matched by likeness."""
    old, layers = run.setup, tuple(layers)
    sources = _matched(old.layers, layers) if sources is None else sources
    is_in_place = list(sources) == list(range(len(old.layers)))
    if is_in_place and layers == old.layers:
        return run
    if run.epoch == 0 and not run.has_typed_start:  # Nothing has been learned.
        return edits.with_layers(run, layers)
    setup = edits.setup_with(run, layers)
    if not (is_in_place and setup.has_shape_of(old)):
        return _transferred(run, setup, sources, {})
    parameters = setup.without_absent_biases(run.state.parameters)
    if run.epoch == 0:
        return run.with_start(setup, parameters)
    cleared = np.flatnonzero(parameters != run.state.parameters)
    return run.with_event(Event(run.epoch, setup, cleared, parameters[cleared]))


def _matched(old: Sequence[Layer], new: Sequence[Layer]) -> list[int]:
    """Equal layers are paired first, and those between them in order, if they are of one kind."""
    sources = [NEW] * (len(new) - 1) + [len(old) - 1]
    matcher = SequenceMatcher(None, [*map(repr, old[:-1])], [*map(repr, new[:-1])], autojunk=False)
    for _, old_first, old_end, first, end in matcher.get_opcodes():
        for k in range(first, end):
            alike = (s for s in range(old_first, old_end) if old[s].declared is new[k].declared)
            sources[k] = next(alike, NEW)
            old_first = max(old_first, sources[k] + 1)
    return sources


def _transferred(
    run: Run, setup: Setup, sources: Sequence[int], neurons: dict[int, Integers]
) -> Run:
    sources = [
        source if source != NEW and run.setup.layers[source].kind == layer.kind else NEW
        for source, layer in zip(sources, setup.layers, strict=True)
    ]
    if sources[-1] == NEW:
        raise InputError("The last layer cannot change its kind in mid-run.")
    transfer = Transfer(run.model, setup, sources, neurons)
    parameters = transfer.model.parameters
    if run.epoch == 0:
        return run.with_start(setup, parameters)
    state = State(run.epoch, parameters, _memory(run.state.memory, setup, transfer.origins))
    history = run.past.reshaped(run.epoch, setup.net, sources, transfer.origins)
    event = Event(run.epoch, setup, state=state, note=_note(transfer, run.epoch))
    return replace(run.with_stopping_of(setup.training).with_event(event), history=history)


def _memory(old: Array, setup: Setup, origins: Integers) -> Array:
    """What the optimiser remembers goes with each weight, and Adam's count goes on.

    With that count, Adam no longer makes up for averages that start at 0, and a new weight's first
    steps would be several times too long. So it borrows its layer's usual size of gradient.
    """
    memory, is_old = old.take(np.append(origins, -1), axis=1), origins != NEW
    memory[:, np.flatnonzero(~is_old)] = 0.0
    for k in range(len(setup.layers)):
        at = setup.net.places(k)
        squares, kept = memory[1, at.start : at.stop], is_old[at.start : at.stop]
        if not kept.all():
            squares[~kept] = squares[kept].mean() if kept.any() else old[1, :-1].mean()
    return memory


def _note(transfer: Transfer, epoch: int) -> str:
    """What became of the weights, and of the answers."""
    told = []
    if transfer.redrawn:
        told.append(f"The weights of {_layers(transfer.redrawn)} no longer fit, and start again.")
    if transfer.refitted:
        told.append(f"The weights of {_layers(transfer.refitted)} were fitted to the new inputs.")
    told.append("The other weights were kept." if told else "The weights were kept.")
    if (moved := transfer.output_change()) < ROUNDING:
        told.append("The change left the answers as they were.")
    else:
        told.append(f"The change moved the outputs. A row's largest move averages {moved:.2g}.")
    training = transfer.setup.training
    if epoch >= training.warmup and training.rate_at(epoch) < training.learning_rate / 10:
        told.append("The schedule has lowered the rate, so it will learn slowly now.")
    return " ".join([*told, "Reset starts afresh."])


def _layers(places: list[int]) -> str:
    return listed([f"layer {k + 1}" for k in places])
