"""The page that `tactics serve` opens, and its server."""
