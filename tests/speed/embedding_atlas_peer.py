"""Saves Embedding Atlas's projection: `PYTHON embedding_atlas_peer.py VECTORS.parquet OUT.npy`.

It runs in an environment that has Embedding Atlas and not this project.
"""

import sys
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd


def main(vectors_path, points_path):
    from embedding_atlas.projection import compute_projection

    with TemporaryDirectory() as empty_cache:
        frame = compute_projection(
            pd.read_parquet(vectors_path),
            inputs="vector",
            modality="vector",
            cache_root=empty_cache,
        )
    np.save(points_path, frame[["projection_x", "projection_y"]].to_numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
