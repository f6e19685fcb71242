import pytest
import torch
from transformers import AutoModelForCausalLM

from tabiya_trainer.dpo import margin_loss
from tabiya_trainer.encoding import encode
from tabiya_trainer.policy import Policy
from tabiya_trainer.records import Chat


def test_margin_loss_is_plain_dpo_at_margin_zero():
    torch.manual_seed(1)
    policy, reference = -20 * torch.rand(2, 50, 2, dtype=torch.float64)
    # Bradley and Terry's chance that the chosen reply wins, from the probabilities themselves.
    strengths = (policy.exp() / reference.exp()) ** 0.2
    plain = -(strengths[:, 0] / strengths.sum(dim=1)).log()

    torch.testing.assert_close(margin_loss(policy, reference, torch.zeros(50), 0.2), plain)


def test_margin_loss_matches_a_worked_example():
    # The rewards are 0.2 * (-4 + 6) = 0.4 and 0.2 * (-9 + 7.5) = -0.3, so the chosen leads by 0.7.
    policy = torch.tensor([[-4.0, -9.0]] * 3)
    reference = torch.tensor([[-6.0, -7.5]] * 3)
    losses = margin_loss(policy, reference, torch.tensor([0.2, 0.7, 1.7]), 0.2)

    # ln(1 + e^-0.5), ln 2 and ln(1 + e)
    assert losses.tolist() == pytest.approx([0.474077, 0.693147, 1.313262], abs=1e-6)


def test_only_the_last_reply_and_its_end_are_scored_whatever_the_padding(model):
    earlier = [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "SELECT x"}]
    chats = [
        Chat([*earlier, {"role": "user", "content": "No such column."}], "SELECT name"),
        Chat(earlier[:1], "é <|end|>"),
    ]
    policy = Policy(model, rank=2)
    examples = encode(policy.tokenizer, chats)
    scores = policy.log_probabilities(examples)

    plain = AutoModelForCausalLM.from_pretrained(model)
    for chat, example, score in zip(chats, examples, scores, strict=True):
        length = len(chat.reply.encode()) + 1
        assert policy.tokenizer.decode(example.tokens[-length:]) == f"{chat.reply}<|end|>"
        labels = example.tokens.clone()
        labels[:-length] = -100
        loss = plain(example.tokens[None], labels=labels[None]).loss
        assert score.item() == pytest.approx(-loss.item() * length, rel=1e-4)
