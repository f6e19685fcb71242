"""The optimiser's loop, which both stages share."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import torch

from .batching import Item, batches, passes
from .errors import TrainerError

WARM_UP = 0.03
STEPS_PER_REPORT = 25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    epochs: int
    batch_size: int
    pass_tokens: int
    max_length: int
    max_minutes: float | None
    seed: int


def optimise(
    parameters: list[torch.nn.Parameter],
    items: Sequence[Item],
    summed_loss: Callable[[list[Item]], torch.Tensor],
    weight: Callable[[Item], int],
    settings: Settings,
) -> list[float]:
    """Returns each step's loss: its items' summed loss over their summed weight."""
    chance = random.Random(settings.seed)
    steps = [
        batch
        for _ in range(settings.epochs)
        for batch in batches(items, settings.batch_size, chance)
    ]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0, fused=True)
    started = time.monotonic()
    losses: list[float] = []

    for step, batch in enumerate(steps):
        minutes = (time.monotonic() - started) / 60
        # Short of time, the schedule follows the clock, so that it still ends at a low rate.
        progress = max((step + 0.5) / len(steps), minutes / (settings.max_minutes or math.inf))
        if progress >= 1 and losses:
            log.warning("Time ran out after %d of %d steps.", step, len(steps))
            break
        optimiser.param_groups[0]["lr"] = settings.learning_rate * rate_share(progress)

        total = sum(map(weight, batch))
        loss = 0.0
        for group in passes(batch, settings.pass_tokens):
            part = summed_loss(group) / total
            part.backward()
            loss += part.item()
        if not math.isfinite(loss):
            raise TrainerError(f"The loss is {loss} at step {step + 1}. Lower --learning-rate.")
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        optimiser.zero_grad()

        losses.append(loss)
        if len(losses) % STEPS_PER_REPORT == 0 or len(losses) == len(steps):
            recent = fmean(losses[-STEPS_PER_REPORT:])
            log.info("Step %d of %d, %.1f min: loss %.4f", step + 1, len(steps), minutes, recent)
    return losses


def rate_share(progress: float) -> float:
    """Rises from 0 to 1 over the warm-up, then falls to 0 in a straight line."""
    return max(0.0, min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP)))


def short_enough(items: list[Item], lengths: list[int], limit: int) -> list[Item]:
    """Cutting a prompt would teach the model to guess at a schema, so long ones are left out."""
    kept = [item for item, length in zip(items, lengths, strict=True) if length <= limit]
    if not kept:
        raise TrainerError(f"Every record is over {limit} tokens. Raise --max-length.")
    log.info("Training on %d records, of %d tokens.", len(kept), sum(map(len, kept)))
    if len(kept) < len(items):
        log.warning("Left out %d records of over %d tokens.", len(items) - len(kept), limit)
    return kept
