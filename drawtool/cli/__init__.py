"""The `drawtool` command. Heavy libraries are imported lazily, so that `--help` is fast."""
