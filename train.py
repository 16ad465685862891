"""The same as `battleship train`. Run it with --help for the keys and examples."""

import sys

from battleship.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
