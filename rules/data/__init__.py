"""Column access, value normalization, row hashes and target encoding for any data frame."""
