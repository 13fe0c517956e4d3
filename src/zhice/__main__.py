import sys

from zhice.cli import main

if __name__ == "__main__":
    sys.exit(main())
