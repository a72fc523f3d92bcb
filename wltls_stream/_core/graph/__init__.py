"""The trellis, and which class has which path."""
