"""Maps: fixed functions from a row's text, vector, numbers or image to a point in the plane."""
