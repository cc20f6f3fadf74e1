"""The fused engine's learning step, compiled once for each update rule.

A layer's weight gradient is an outer product, so it is never stored: one pass over a row sends the gradient
back, updates the rule's state and moves the weights.
"""

from functools import cache
from typing import Any

import numpy as np

from rlox.jit import inlined, light_kernel
from rlox.nn.lanes import LANES, fill, load, store, total
from rlox.nn.layout import AREA, BIAS, FAN_OUT, INPUT, OUTPUT, PLANE, ROWS, STRIDE, WEIGHTS
from rlox.nn.network import HEAD_FROZEN, SCALARS, SCALE_FROZEN, SETTINGS, count_step, working_scalars
from rlox.nn.passes import backward_through_activation, backward_through_head

Array = np.ndarray


@cache
def make_learning_pass(rule: Any) -> Any:
    """The kernel for a subclass of `Rule`."""
    prepare, accumulate, direction = rule.prepare, rule.accumulate, rule.direction
    summands, conclude = rule.summands, rule.conclude
    keeps_trace, keeps_scale, needs_sums = rule.keeps_trace, rule.keeps_scale, rule.needs_sums

    @inlined
    def learn_row(memory: Array, row: Any, factor: Any, plan: Any, sums: Any) -> Any:
        """Learn a row whose gradient is `factor` times a vector. Returns the old row's product with that."""
        start, size, vector = row
        plane, held, step_size, c = plan
        product, (first, second) = fill(0), sums
        for j in range(0, size, LANES):
            at = start + j
            weights, along = load(memory, at), load(memory, vector + j)
            product = product + weights * along
            g = factor * along
            old_scale = load(memory, at + 2 * plane) if keeps_scale else fill(0)
            trace, scale = accumulate(g, load(memory, at + plane) if keeps_trace else g, old_scale, c)
            if keeps_trace:
                store(memory, at + plane, trace)
            if keeps_scale and not held:
                store(memory, at + 2 * plane, scale)
            if needs_sums:
                # The sums must be those of the scale that the second pass will find.
                terms = summands(g, trace, old_scale if held else scale, c)
                first, second = first + terms[0], second + terms[1]
            else:
                store(memory, at, weights + step_size * direction(trace, scale, c))
        return total(product), (first, second)

    @inlined
    def learn_layer(memory: Array, layer: Array, is_head: bool, gain: Any, plan: Any, sums: Any) -> Any:
        gradients = 2 * layer[AREA]
        inputs, gradient = layer[INPUT], layer[OUTPUT] + gradients
        factors, vector = (gradient, inputs) if is_head else (inputs, gradient)
        products = memory[inputs + gradients :]
        row_factors, stride, start = memory[factors:], layer[STRIDE], layer[WEIGHTS]
        for i in range(layer[ROWS]):
            row = (start + i * stride, stride, vector)
            product, sums = learn_row(memory, row, gain * row_factors[i], plan, sums)
            if not is_head:
                products[i] = product
        return learn_row(memory, (layer[BIAS], layer[FAN_OUT], gradient), gain, plan, sums)[1]

    @inlined
    def move_layer(memory: Array, layer: Array, step_size: Any, c: Any) -> None:
        plane = layer[PLANE]
        for at in range(layer[WEIGHTS], layer[BIAS] + layer[FAN_OUT], LANES):
            scale = load(memory, at + 2 * plane) if keeps_scale else fill(0)
            store(memory, at, load(memory, at) + step_size * direction(load(memory, at + plane), scale, c))

    def learn(memory: Array, layout: Array, control: Array, output_gradient: Array, error: float) -> None:
        settings, held = control[SETTINGS:SCALARS], control[SCALE_FROZEN] != 0
        body_age, head_age = count_step(control)
        body, head = prepare(settings, body_age, error), prepare(settings, head_age, error)
        last = len(layout) - 1
        learning = range(last - 1 if control[HEAD_FROZEN] else last, -1, -1)

        backward_through_head(memory, layout, output_gradient)
        sums = (fill(0), fill(0))
        for index in learning:
            layer = layout[index]
            gain, step_size, c = head if index == last else body
            if index < last:
                backward_through_activation(memory, layer)
            plan = (layer[PLANE], held, step_size, c)
            sums = learn_layer(memory, layer, index == last, np.float32(gain), plan, sums)
        if needs_sums:
            scalars = control[working_scalars(control) :]
            factor = conclude(settings, scalars, error, (total(sums[0]), total(sums[1])))
            for index in learning:
                _, step_size, c = head if index == last else body
                move_layer(memory, layout[index], factor * step_size, c)

    return light_kernel(learn, variant=rule)
