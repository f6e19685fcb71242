"""The first stage: make each chat's last reply likelier."""

from .encoding import encode
from .loop import Settings, optimise, short_enough
from .policy import Policy
from .records import Chat


def train_supervised(policy: Policy, chats: list[Chat], settings: Settings) -> list[float]:
    examples = encode(policy.tokenizer, chats)
    limit = min(settings.max_length, policy.context)
    return optimise(
        policy.parameters(),
        short_enough(examples, [len(example) for example in examples], limit),
        summed_loss=lambda group: -policy.log_probabilities(group).sum(),
        weight=lambda example: example.reply_length,
        settings=settings,
    )
