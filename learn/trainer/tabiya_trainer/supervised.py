"""The first stage: make each chat's last reply likelier."""

from dataclasses import replace

import torch

from .encoding import encode
from .loop import Settings, optimise, short_enough
from .policy import Policy
from .prefix_tree import PrefixTree, prefix_trees
from .records import Chat


def train_supervised(
    policy: Policy, chats: list[Chat], settings: Settings, share: int = 1
) -> list[float]:
    """With `share`, that many chats at a time have their common beginning read once."""
    examples = encode(policy.tokenizer, chats)
    limit = min(settings.max_length, policy.context)
    examples = short_enough(examples, [len(example) for example in examples], limit)
    if share == 1:
        return optimise(
            policy.parameters(),
            examples,
            summed_loss=lambda group: -policy.log_probabilities(group).sum(),
            weight=lambda example: example.reply_length,
            settings=settings,
        )

    def summed_loss(trees: list[PrefixTree]) -> torch.Tensor:
        return -torch.stack([policy.total_log_probability(tree) for tree in trees]).sum()

    return optimise(
        policy.parameters(),
        prefix_trees(examples, share),
        summed_loss,
        weight=lambda tree: sum(example.reply_length for example in tree.examples),
        settings=replace(settings, batch_size=max(1, settings.batch_size // share)),
    )
