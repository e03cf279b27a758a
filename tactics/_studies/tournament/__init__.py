"""Which policy is best, and by how much?"""
