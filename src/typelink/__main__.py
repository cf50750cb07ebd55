import sys

from typelink.cli import script

if __name__ == "__main__":
    sys.exit(script())
