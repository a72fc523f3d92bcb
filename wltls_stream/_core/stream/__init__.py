"""What the order of the stream means for learning: duplicates, runs of one label, drift, and recent results."""
