"""Scenarios: reading them, checking them and changing them. A scenario is data, never code."""
