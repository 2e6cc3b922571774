"""One `Source` subclass for each file format."""
