"""The embedder of a served model. Only a model that has an embedder imports this module."""

import numpy as np

from .._embedding.embedder import Embedder
from .log import Unavailable


class ServedEmbedder(Embedder):
    def vectors(self, texts: list[str]) -> list[np.ndarray]:
        """Any string is valid here, so a failure is never the client's fault."""
        try:
            return super().vectors(texts)
        except Exception as error:  # The errors of onnxruntime and tokenizers have no narrower base.
            raise Unavailable(f"the embedder failed: {str(error) or type(error).__name__}") from error
