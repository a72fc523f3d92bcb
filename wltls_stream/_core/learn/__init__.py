"""Everything that changes the model."""
