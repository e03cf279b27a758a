"""Targeting policies: how they are declared, modified, inspected and put to work."""
