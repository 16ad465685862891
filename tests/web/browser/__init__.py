"""The page in real browsers. SCREENSHOTS names a folder to keep pictures in."""
