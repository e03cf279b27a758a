"""The command line. Commands import their work only when run, so that `--help` is quick."""
