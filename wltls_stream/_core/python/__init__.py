"""The only compiled code that sees Python objects."""
