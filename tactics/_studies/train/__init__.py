"""Can a better policy be found?"""
