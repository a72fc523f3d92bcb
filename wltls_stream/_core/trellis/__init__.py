"""The W-LTLS trellis: its graph, the classes' paths, the edges' AROW weights, and decoding."""
