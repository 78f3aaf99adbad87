"""Every trained model's versions, and which is in use."""
