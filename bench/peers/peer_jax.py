"""JAX under jax.jit."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from recipes import Function, Mode, middle_of_sorted
from recipes_cleaning import CleaningRecipes
from recipes_spikes import SpikeRecipes
from task import Array


def by_fori_loop(step: Function, count: int) -> Function:
    return lambda given, state: jax.lax.fori_loop(0, count, lambda _, s: step(given, s), state)


class Library(CleaningRecipes, SpikeRecipes):
    title = f"JAX {jax.__version__}"
    xp = jnp

    def __init__(self, device: str, threads: int) -> None:
        jax.config.update("jax_platforms", device)  # So that it cannot fall back to the CPU.
        self.modes = [Mode("jax.jit", jax.jit, repeated=by_fori_loop)]

    def put(self, array: np.ndarray) -> Array:
        return jnp.asarray(array)

    def transposed(self, x: Array) -> Array:
        return x.T

    def medians(self) -> dict[str, Function]:
        return {"sort": lambda x, axis: middle_of_sorted(self.sort(x, axis), axis)}

    def flatnonzero(self, mask: Array, count: int) -> Array:
        """jnp.flatnonzero scans and scatters every element. This counts by runs, and looks only
        into those that have a hit."""
        run = 128
        runs = jnp.pad(mask.reshape(-1), (0, -mask.size % run)).reshape(-1, run)
        hits = runs.sum(axis=1)
        ends, wanted = jnp.cumsum(hits), jnp.arange(count)
        holder = jnp.searchsorted(ends, wanted, side="right", method="scan_unrolled")
        rank = wanted - (ends - hits)[holder]
        return holder * run + (jnp.cumsum(runs[holder], axis=1) <= rank[:, None]).sum(axis=1)

    def sort(self, x: Array, axis: int) -> Array:
        return jnp.sort(x, axis=axis, stable=False)

    def product(self, a: Array, b: Array, exact: bool) -> Array:
        return jnp.matmul(a, b, precision="float32" if exact else "tensorfloat32")

    def wait(self, result: Any) -> None:
        jax.block_until_ready(result)

    def to_numpy(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def release_memory(self) -> None:
        """JAX has no way to."""
