"""The whole model, and each stage's working memory."""
