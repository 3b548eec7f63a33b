"""FIR filters, channel matrices, local medians and the covariance.

The peers are given their tables ready on the GPU, and their FIR filters leave out the ends.
"""

from collections.abc import Callable

import numpy as np

from recipes import ArrayLibrary, Mode, Recipes, cut, unchanged
from task import WEIGHT, Array, Task

BAND_ROWS = 64  # Of a matrix, which are multiplied together.


def weighted_sum(*terms: Array) -> Array:
    """Of the second half of the terms, by the first."""
    half = len(terms) // 2
    products = (weight * values for weight, values in zip(terms[:half], terms[half:], strict=True))
    return sum(products, next(products))


def on_channels(x: Array, task: Task, channels: Array) -> Array:
    return x[:, channels] if task.time_axis == 0 else x[channels]


class CleaningRecipes(ArrayLibrary):
    def by_channel(self, task: Task, table: np.ndarray) -> Array:
        """For each column of the table, its values along the channels of the traces."""
        return self.put(np.ascontiguousarray(np.expand_dims(table.T, 1 + task.time_axis)))

    def fir(self, task: Task, x: Array, mode: Mode) -> Recipes:
        taps = task.saved(f"{task.case}.taps").astype(np.float32)
        length = taps.shape[1]
        size = x.shape[task.time_axis] - length + 1
        total = mode.elementwise(weighted_sum)

        def by_shifts(x: Array, taps: Array) -> Array:
            shifted = (cut(x, task.time_axis, k, k + size) for k in range(length))
            return total(*(taps[k] for k in range(length)), *shifted)

        recipes = {"shifted sums": by_shifts}
        if mode == self.modes[0]:
            recipes |= self.convolutions(task)
        return recipes, (x, self.by_channel(task, taps))

    fir_long = fir

    def convolutions(self, task: Task) -> dict[str, Callable[[Array, Array], Array]]:
        """The library's own routines for `fir`."""
        return {}

    def matrix(self, task: Task, x: Array, mode: Mode) -> Recipes:
        inputs = np.array(task.rows())
        weights = np.full(inputs.shape, WEIGHT, np.float32)
        dense = np.zeros((len(inputs), len(inputs)), np.float32)
        np.put_along_axis(dense, inputs, weights, axis=1)

        def by_products(rows: int) -> Callable[[Array], Array]:
            bands = []
            for first in range(0, len(dense), rows):
                used = inputs[first : first + rows]
                low, high = int(used.min()) // 8 * 8, int(used.max()) // 8 * 8 + 8
                bands.append((low, high, self.put(dense[first : first + rows, low:high].copy())))

            def run(x: Array) -> Array:
                parts = [
                    self.product(x[:, low:high], band.T, task.exact)
                    if task.time_axis == 0
                    else self.product(band, x[low:high], task.exact)
                    for low, high, band in bands
                ]
                return self.xp.concatenate(parts, 1 - task.time_axis) if parts[1:] else parts[0]

            return run

        table, factors = self.put(inputs.T.copy()), self.by_channel(task, weights)

        def by_gathering(x: Array) -> Array:
            slots = range(len(table))
            gathered = (on_channels(x, task, table[k]) for k in slots)
            return weighted_sum(*(factors[k] for k in slots), *gathered)

        recipes = {}
        if mode == self.modes[0]:  # No compiler improves on a library's product.
            recipes = {"dense product": by_products(len(dense)), "bands": by_products(BAND_ROWS)}
        if mode.whole is not unchanged and task.exact:
            recipes["gather and sum"] = by_gathering
        return recipes, (x,)

    def local_median(self, task: Task, x: Array, mode: Mode) -> Recipes:
        rings = task.rows()
        width = (max(map(len, rings)) + 1) // 2 * 2
        table = np.zeros((len(rings), width), np.int32)
        # Infinities on both sides make every ring as long, and leave its middle where it is.
        padding = np.zeros(table.shape, np.float32)
        for channel, ring in enumerate(rings):
            table[channel, : len(ring)] = ring
            padding[channel, len(ring) :: 2] = np.inf
            padding[channel, len(ring) + 1 :: 2] = -np.inf
        is_odd = np.array([[len(ring) % 2 == 1] for ring in rings])

        def by_network(x: Array, table: Array, padding: Array, is_odd: Array) -> Array:
            values = [on_channels(x, task, table[k]) + padding[k] for k in range(width)]
            for turn in range(width):
                for k in range(turn % 2, width - 1, 2):
                    a, b = values[k], values[k + 1]
                    values[k], values[k + 1] = self.xp.minimum(a, b), self.xp.maximum(a, b)
            lower, upper = values[width // 2 - 1], values[width // 2]
            return x - self.xp.where(is_odd[0], lower, (lower + upper) * 0.5)

        tables = (self.put(table.T.copy()), *(self.by_channel(task, t) for t in (padding, is_odd)))
        return {"sorting network": by_network}, (x, *tables)

    def covariance(self, task: Task, x: Array, mode: Mode) -> Recipes:
        def by_product(x: Array) -> Array:
            rows = x.T if task.time_axis == 0 else x
            return self.product(rows, rows.T, task.exact) / rows.shape[1]

        return {"product": by_product} if mode == self.modes[0] else {}, (x,)
