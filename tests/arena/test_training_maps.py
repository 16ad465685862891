"""A checkpoint that is scored on maps that it trained on."""

import hashlib

import numpy as np

from battleship import Rules
from battleship.arena.mapsets import map_fingerprints


def test_a_fingerprint_ignores_the_numbering_but_not_where_ships_end():
    grids = np.array([[0, 0, 1, 1], [1, 1, 0, 0], [0, 1, 0, 1]], dtype=np.int8)
    lying, renumbered, upright = map_fingerprints(grids, Rules(2, 2, (2, 2)))
    assert lying == renumbered != upright
    assert lying != map_fingerprints(grids[:1], Rules(4, 1, (2, 2)))[0]
    assert lying == hashlib.sha256(b"2x2\0\0\0\0\2\0\2\0").hexdigest()[:16]
