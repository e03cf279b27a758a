"""Stored runs: the folder that `--out` writes. docs/long-runs.md describes its format."""
