# This extension has only C functions, which reranking.pxd declares.
