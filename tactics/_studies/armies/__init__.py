"""Questions about armies: how many it takes, and which to buy."""
