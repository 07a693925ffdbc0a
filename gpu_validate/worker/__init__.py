"""Runs castlint's rewrites on real tensors. It is started by castlint, in the user's Python, and needs only PyTorch."""
