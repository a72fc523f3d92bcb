"""From an example to answers. Nothing here changes the model."""
