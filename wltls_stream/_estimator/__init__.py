"""The Python layer that the classifier and the tagger share, between their public methods and the compiled core."""
