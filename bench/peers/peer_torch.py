"""PyTorch, eager and under torch.compile."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import torch

from recipes import Function, Mode, in_a_loop, middle_of_sorted
from recipes_cleaning import CleaningRecipes
from recipes_spikes import SpikeRecipes
from task import Array, Task, Way


def by_selection(x: Array, axis: int) -> Array:
    """torch.median gives the lower middle value. The upper is the same, or the next larger."""
    lower = torch.median(x, axis, keepdim=True).values
    larger = x > lower
    upper = torch.where(larger, x, torch.inf).amin(axis, keepdim=True)
    differ = 2 * larger.sum(axis, keepdim=True) == x.shape[axis]
    return torch.where(differ, (lower + upper) * 0.5, lower)


def compiled(function: Function) -> Function:
    result: Function = torch.compile(function, dynamic=False)
    return result


def as_graph(way: Way) -> Way:
    """Work of under a millisecond would else wait for its launches."""

    @cache
    def captured() -> tuple[Any, Any]:
        way.run()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = way.run()
        return graph, result

    def replay() -> Any:
        graph, result = captured()
        graph.replay()
        return result

    return Way(f"{way.name}, CUDA graph", replay)


class Library(CleaningRecipes, SpikeRecipes):
    title = f"PyTorch {torch.__version__.split('+')[0]}"
    xp = torch

    def __init__(self, device: str, threads: int) -> None:
        self.device = device
        torch.set_num_threads(threads)
        torch.backends.cudnn.allow_tf32 = False

    def ways(self, task: Task) -> Iterator[Way]:
        self.modes = [Mode("eager"), Mode("torch.compile", compiled)]
        if task.case == "positions":  # Unrolled, the fit would take minutes to compile.
            self.modes[1] = Mode("torch.compile", repeated=lambda f, n: in_a_loop(compiled(f), n))
        for way in super().ways(task):
            yield way
            if self.device == "cuda" and task.case in ("waveforms", "features", "positions"):
                yield as_graph(way)

    def put(self, array: np.ndarray) -> Array:
        return torch.from_numpy(array).to(self.device)

    def transposed(self, x: Array) -> Array:
        return x.T.contiguous()

    def medians(self) -> dict[str, Function]:
        return {
            "selection": by_selection,
            "sort": lambda x, axis: middle_of_sorted(self.sort(x, axis), axis),
        }

    def flatnonzero(self, mask: Array, count: int) -> Array:
        return torch.nonzero(mask.reshape(-1))[:, 0]

    def sort(self, x: Array, axis: int) -> Array:
        return torch.sort(x, axis).values

    def cast(self, x: Array, dtype: Any) -> Array:
        return x.to(dtype)

    def product(self, a: Array, b: Array, exact: bool) -> Array:
        torch.backends.cuda.matmul.allow_tf32 = not exact
        result = a @ b
        torch.backends.cuda.matmul.allow_tf32 = False
        return result

    def convolutions(self, task: Task) -> dict[str, Function]:
        def by_conv1d(x: Array, taps: Array) -> Array:
            rows = x.T if task.time_axis == 0 else x
            weights = taps.reshape(len(taps), 1, -1).permute(2, 1, 0).expand(len(rows), 1, -1)
            filtered = torch.nn.functional.conv1d(rows, weights, groups=len(rows))
            return filtered.T if task.time_axis == 0 else filtered

        return {"conv1d": by_conv1d}

    def wait(self, result: Any) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def to_numpy(self, array: Array) -> np.ndarray:
        return np.asarray(array.cpu())

    def release_memory(self) -> None:
        torch.cuda.empty_cache()
