"""What the editor derives from a map: keywords, similar rows, clusters and suggested regions."""
