"""Supervised training, then DPO with a margin, with LoRA."""
