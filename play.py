"""The same as `battleship play`. Run it with --help for the keys and examples."""

import sys

from battleship.cli import main

if __name__ == "__main__":
    sys.exit(main(["play", *sys.argv[1:]]))
