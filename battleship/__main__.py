"""`python -m battleship` is the `battleship` command."""

import sys

from battleship.cli import main

if __name__ == "__main__":
    sys.exit(main())
