"""Lays examples out as one sequence, in which the tokens that they begin with appear once."""

from collections.abc import Sequence
from itertools import pairwise

import torch

from .encoding import Example


class PrefixTree:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self._shared = [0, *(_shared_length(a, b) for a, b in pairwise(examples))]

    def __len__(self) -> int:
        return sum(map(len, self.examples)) - sum(self._shared)

    def paths(self) -> list[torch.Tensor]:
        """For each example, where its tokens lie in the sequence."""
        paths: list[torch.Tensor] = []
        path, used = torch.arange(0), 0
        for example, shared in zip(self.examples, self._shared, strict=True):
            own = len(example) - shared
            path = torch.cat([path[:shared], torch.arange(used, used + own)])
            paths.append(path)
            used += own
        return paths

    def inputs(self) -> dict[str, torch.Tensor]:
        """A model's arguments, under which each token sees only what precedes it in its example."""
        tokens, positions = torch.zeros(2, len(self), dtype=torch.long)
        related = torch.zeros(len(self), len(self), dtype=torch.bool)
        for example, path, shared in zip(self.examples, self.paths(), self._shared, strict=True):
            tokens[path] = example.tokens
            positions[path] = torch.arange(len(path))
            related[path[shared:, None], path] = True
        return {
            "input_ids": tokens[None],
            "position_ids": positions[None],
            "attention_mask": related.tril()[None, None],
        }


def prefix_trees(examples: Sequence[Example], size: int) -> list[PrefixTree]:
    """Sorting brings together the examples that begin alike."""
    ordered = sorted(examples, key=lambda example: example.tokens.numpy().tobytes())
    return [PrefixTree(ordered[start : start + size]) for start in range(0, len(ordered), size)]


def _shared_length(a: Example, b: Example) -> int:
    length = min(len(a), len(b))
    return int((a.tokens[:length] == b.tokens[:length]).cumprod(dim=0).sum())
