"""Rules, boards, placement, map files and the Strategy protocol."""
