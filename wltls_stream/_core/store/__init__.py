"""The containers: an example, and what the model keeps of each feature and class."""
