"""Sentence embedders: finding one, running it, and telling whether it gives the vectors that a model learned."""
