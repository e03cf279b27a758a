"""How far from perfect is a policy?"""
