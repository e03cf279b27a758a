"""The games. Each keeps to its own folder."""
