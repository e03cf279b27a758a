"""The one runner: it hands out chunks of battles and merges their tallies."""
