"""Risk and SPQRisk."""
