"""The questions that users ask, each answered over the engines."""
