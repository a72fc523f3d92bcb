"""The only part of the core that sees Python objects."""
