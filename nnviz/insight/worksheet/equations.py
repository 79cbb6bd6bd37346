"""How each of a worksheet's numbers comes from the ones before it."""

from dataclasses import dataclass

import numpy as np

from nnviz.data.scaling import Scale, filled
from nnviz.engine.activations import ACTIVATIONS, SOFTMAX
from nnviz.engine.losses import LOSSES
from nnviz.insight.worksheet.dense import Dense
from nnviz.insight.worksheet.kinds import FORMULAS
from nnviz.insight.worksheet.notation import (
    LOSS_TERMS,
    Equation,
    Term,
    constant,
    derivative,
    function,
    put,
    renamed,
    total,
)
from nnviz.insight.worksheet.quantities import Quantities
from nnviz.insight.worksheet.update import NUDGE, StepKind


@dataclass(frozen=True, eq=False)
class Equations(Quantities):
    def formulas(self, k: int) -> Dense:
        return FORMULAS[self.sheet.setup.layers[k].kind](self, k)

    # Forward

    def for_input(self, i: int) -> Equation:
        data, row = self.sheet.setup.data, self.sheet.row
        if data.task.predicts_rows:
            given = filled(data.task.features.of(data.task.inputs[row : row + 1]), data.coding.fill)
        else:  # The network does not see its rows as they were given.
            given = data.coding.inputs.undo(data.x[row : row + 1])
        scaled = self._scaling(given[0, i], data.coding.inputs, i)
        return Equation(self.a(-1, i, "i"), scaled, data.input_names[i])

    def _scaling(self, given: float, scale: Scale, column: int) -> Term | None:
        if (scale.offset[column], scale.unit[column]) == (0, 1):
            return None
        return put(
            r"\frac{<given> - <offset>}{<unit>}",
            given=self.constant(r"\text{value}", given),
            offset=self.constant(r"\text{offset}", scale.offset[column]),
            unit=self.constant(r"\text{spread}", scale.unit[column]),
        )

    def for_target(self, j: int) -> Equation:
        data = self.sheet.setup.data
        scaled = self._scaling(data.task.wanted[self.sheet.row, j], data.coding.targets, j)
        return Equation(self.t(j), scaled, f"target for {data.task.output_names[j]}")

    @np.errstate(all="ignore")
    def for_sums(self, k: int, j: int, alone: bool = False) -> list[Equation]:
        """Whatever the sum needs comes first. What a group shares comes once, unless `alone`."""
        formulas = self.formulas(k)
        shared = formulas.before_sums(j) if alone or j == formulas.group(j)[0] else []
        own = Equation(self.z(k, j), self.with_bias(formulas.weighted(j), k, j))
        return [*shared, *formulas.for_factors(j), own]

    def for_activation(self, k: int, j: int) -> Equation:
        settings, z = self.sheet.setup.layers[k], self.z(k, j)
        if absence := self.sheet.absence(k, j):
            return Equation(self.a(k, j), remark=absence)
        if settings.activation != "softmax":
            value = put(function(settings.function)[0], z=z)
            return Equation(self.a(k, j), self._kept(k, value))
        shared = total(
            "m", lambda m: put("e^{<z>}", z=self.z(k, m, "m")), self.sheet.a(k), " ", self.whole
        )
        return Equation(self.a(k, j), put(r"\frac{e^{<z>}}{<shared>}", z=z, shared=shared))

    def for_handing_on(self, k: int, j: int, state: Term) -> Equation:
        """What dropout leaves of a recurrent neuron's state, for the next layer."""
        absence = self.sheet.absence(k, j)
        return Equation(self.a(k, j), None if absence else self._kept(k, state), absence)

    def _kept(self, k: int, term: Term) -> Term:
        """With dropout, what passes through a kept neuron grows by 1 / (1 − p), either way."""
        if not (p := self.sheet.setup.layers[k].dropout):
            return term
        template = "\\Big(<term>\\Big)\n* \\frac{1}{1 - <p>}"
        return put(template, term=term, p=self.constant("p", p))

    @property
    def _loss_terms(self) -> tuple[str, str]:
        loss = LOSSES[self.sheet.setup.backpropagation.loss]
        return LOSS_TERMS[loss.name, loss.made_for]

    @np.errstate(all="ignore")
    def for_error(self, is_new: bool = False) -> Equation:
        sheet, last = self.sheet, self.sheet.last

        def share(j: int) -> Term:
            y = self.a(last, j)
            y = y._replace(numbers=self.new_output(j).numbers) if is_new else y
            return put(self._loss_terms[0], y=y, t=self.t(j))

        loss = LOSSES[sheet.setup.backpropagation.loss]
        sizes = loss.value(sheet.z(last), sheet.a(last), sheet.t[0])
        shares = total("j", share, sizes, whole=self.whole)
        return Equation(self.new_error() if is_new else self.error(), shares)

    # Backward

    @np.errstate(all="ignore")
    def for_blame(self, k: int, j: int) -> Equation:
        if k == self.sheet.last:
            return Equation(self.blame(k, j), put(self._loss_terms[1], y=self.a(k, j), t=self.t(j)))

        return Equation(self.blame(k, j), self.formulas(k + 1).handed_back(j))

    @np.errstate(all="ignore")
    def before_blame(self, k: int, j: int, alone: bool = False) -> list[Equation]:
        """What the next layer finds once for a group of this layer's neurons."""
        if k == self.sheet.last:
            return []
        formulas = self.formulas(k + 1)
        return formulas.before_handing_back(j) if alone or j == formulas.group(j)[0] else []

    def for_slope(self, k: int, j: int) -> Equation:
        how, z, a = self.sheet.setup.backpropagation, self.z(k, j), self.f(k, j)
        if how.slope_at_output:
            twice = self.shown(StepKind.ACTIVATIONS, k, self.sheet.slope_point(k)[1][j])
            z, a = self.a(k, j), renamed("f(#)", self.a(k, j), twice)
        slope = function(ACTIVATIONS[how.slopes[k]])[1]
        return Equation(self.slope(k, j), put(slope, z=z, a=a))

    def has_own_slope(self, k: int, j: int) -> bool:
        """Is the neuron's delta its blame times its slope?"""
        setup = self.sheet.setup
        is_shared = setup.backpropagation.slopes[k] == SOFTMAX
        return not (is_shared or self.sheet.is_fused(k) or self.sheet.absence(k, j))

    @np.errstate(all="ignore")
    def for_delta(self, k: int, j: int) -> list[Equation]:
        """Whatever it needs comes first."""
        sheet, delta, blame = self.sheet, self.delta(k, j), self.for_blame(k, j)
        assert blame.right
        if absence := sheet.absence(k, j):
            return [Equation(delta, remark=absence)]
        if sheet.is_fused(k):
            return [Equation(delta, blame.right)]
        if not sheet.setup.layers[k].has("bias"):  # It only pools, and so has no slope.
            return [Equation(delta, self._kept(k, put(r"\Big(<blame>\Big)", blame=blame.right)))]
        if self.has_own_slope(k, j):
            template = "<blame>" if k == sheet.last else r"\Big(<blame>\Big)"
            product = put(template + "\n* <slope>", blame=blame.right, slope=self.slope(k, j))
            return [self.for_slope(k, j), Equation(delta, self._kept(k, product))]

        def share(m: int) -> Term:
            return put("<y> * <blame>", y=self.a(k, m, "m"), blame=self.blame(k, m, "m"))

        mean = total("m", share, sheet.a(k) * sheet.blame(k), whole=self.whole)
        template = "<y> * \\Big(<own>\n- \\Big(<mean>\\Big)\\Big)"
        return [blame, Equation(delta, put(template, y=self.a(k, j), own=blame.left, mean=mean))]

    def for_gradient(self, k: int, j: int, i: int | None) -> Equation:
        return self.formulas(k).for_gradient(j, i)

    def for_new_parameter(self, k: int, j: int, i: int | None) -> Equation:
        rule, old, new = self.sheet.rule, self.parameter(k, j, i), self.new_parameter(k, j, i)
        scale = rule.step_scale[self.sheet.model.place(k, j, i)]
        if not scale:
            held = "frozen" if self.sheet.setup.layers[k].frozen else "held fixed"
            return Equation(new, put("<w>", w=old), held)
        slope = "<g>" if self.sheet.clipping == 1 else "<c> * <g>"
        if i is not None and (rule.l1 or rule.l2):
            if rule.l1:
                slope += "\n+ <l1> * \\mathrm{sign}(<w>)"
            if rule.l2:
                slope += "\n+ <l2> * <w>"
            slope = rf"\Big({slope}\Big)"
        step = put(
            ("<w>\n- <rate> * " if scale == 1 else "<w>\n- <n> * <rate> * ") + slope,
            w=old,
            n=constant("n", scale),
            rate=self.constant(r"\eta", self.sheet.rate),
            c=self.constant("c", self.sheet.clipping),
            g=self.gradient(k, j, i),
            l1=self.constant(r"\lambda_1", rule.l1),
            l2=self.constant(r"\lambda_2", rule.l2),
        )
        return Equation(new, step)

    # One weight

    def chain_rule(self, k: int, j: int, i: int) -> list[Equation]:
        """The product, then each of its factors."""
        if self.sheet.model.is_recurrent(k) or len(self.formulas(k).sharing(j)) > 1:
            return [self.for_gradient(k, j, i)]  # There is a product for each use of the weight.
        z, a, w = self.z(k, j), self.a(k, j), self.parameter(k, j, i)
        if self.has_own_slope(k, j) and not self.sheet.setup.layers[k].dropout:
            slope = self.for_slope(k, j)
            own = slope._replace(left=derivative(a, z, slope.left.numbers))
            factors = [self.for_blame(k, j), own]
        else:
            delta = self.for_delta(k, j)[-1]
            factors = [delta._replace(left=derivative(self.error(), z, delta.left.numbers))]
        source = self.formulas(k).factor(j, i)
        carried = derivative(z, w, source.numbers)
        factors.append(Equation(carried._replace(name=f"{carried.name} = {source.name}")))
        gaps = {f"f{n}": factor.left for n, factor in enumerate(factors)}
        product = put("\n* ".join(f"<{gap}>" for gap in gaps), **gaps)
        dotted = product._replace(symbols=product.symbols.replace(r"\,", r"\cdot"))
        return [Equation(self.gradient(k, j, i), dotted), *factors]

    def numerical_gradient(self, k: int, j: int, i: int) -> Equation:
        """Found with no calculus, by nudging the weight each way."""
        sheet, place = self.sheet, self.sheet.model.place(k, j, i)
        up, down = (sheet.nudged_error(place, nudge) for nudge in (NUDGE, -NUDGE))
        found, name = (up - down) / (2 * NUDGE), "(E(w + h) - E(w - h)) / 2h"
        left = Term(name, self.shown(StepKind.GRADIENTS, k, found), name)
        if not self.knows(StepKind.GRADIENTS, k):
            return Equation(left, remark="numerical")
        rounding = 1e-10 * (1 + abs(sheet.error))
        agrees = np.isclose(sheet.gradient.parameters[place], found, rtol=1e-4, atol=rounding)
        return Equation(left, remark="numerical: it agrees" if agrees else "numerical: it differs")
