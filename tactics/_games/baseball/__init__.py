"""Dice baseball."""
