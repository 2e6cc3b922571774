"""The Palmer penguins, so that the demo needs no file and no network."""

from pathlib import Path

PENGUINS = Path(__file__).with_name("penguins.csv")
CREDIT = (
    "Palmer penguins (CC0): collected by Kristen Gorman and the Palmer Station LTER, "
    "published by Allison Horst, Alison Hill and Kristen Gorman."
)
TARGET = "species"
DIRECTORY_NAME = "drawtool-demo"


def copy_demo_table(directory: Path) -> Path:
    """Copy the table to `directory / DIRECTORY_NAME` unless it exists, and return its path."""
    path = directory / DIRECTORY_NAME / PENGUINS.name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(PENGUINS.read_bytes())
    return path
