"""The whole model: the forward pass, the update, the budget, and changes to classes."""
