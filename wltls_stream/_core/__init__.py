"""The compiled core. Nothing in here is public; `docs/architecture.md` is the map."""
