"""The two engines. They play any game, and know none by name."""
