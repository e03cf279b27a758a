"""The compiled engine: a fight laid out in flat memory, and its rules compiled by Numba."""
