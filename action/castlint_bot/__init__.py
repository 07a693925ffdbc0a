"""The GitHub Action. It needs only the standard library."""
