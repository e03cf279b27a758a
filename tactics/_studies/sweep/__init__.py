"""How does the result move with a setting?"""
