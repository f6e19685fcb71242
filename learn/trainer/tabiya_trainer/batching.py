"""Groups items of like length, so that little of a batch is padding."""

import random
from collections.abc import Iterator, Sequence, Sized
from typing import TypeVar

Item = TypeVar("Item", bound=Sized)

# Sorting within more batches than this would fill each with one database's questions.
BATCHES_SORTED_TOGETHER = 16


def batches(items: Sequence[Item], size: int, chance: random.Random) -> list[list[Item]]:
    """One epoch: every item once."""
    shuffled = chance.sample(items, len(items))
    pools = _slices(shuffled, size * BATCHES_SORTED_TOGETHER)
    epoch = [batch for pool in pools for batch in _slices(sorted(pool, key=len), size)]
    chance.shuffle(epoch)
    return epoch


def passes(items: Sequence[Item], max_tokens: int) -> Iterator[list[Item]]:
    """Splits items into groups that, once padded, fit in `max_tokens`. A longer item goes alone."""
    group: list[Item] = []
    for item in sorted(items, key=len):
        if group and (len(group) + 1) * len(item) > max_tokens:
            yield group
            group = []
        group.append(item)
    if group:
        yield group


def _slices(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
