"""The differences between two drawings."""
