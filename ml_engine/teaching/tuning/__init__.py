"""Fine-tuning a pack's encoder with PyTorch."""
