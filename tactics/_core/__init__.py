"""What games, policies and engines all stand on. Imports neither Mesa nor Numba."""
