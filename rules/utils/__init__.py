"""Array types, factorization, threads and atomic writes. Nothing here depends on drawings."""
