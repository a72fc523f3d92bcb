"""The reranker: the inverted index of class sums, the pair features, and the softmax and sigmoid heads."""
