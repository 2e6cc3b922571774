"""From rows to the regions that contain them, and from those to votes and labels."""
