"""Derives analyzer/torch/ops.tsv from the installed PyTorch."""
