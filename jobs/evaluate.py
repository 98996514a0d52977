"""An evaluation, as a Ray job. It takes the arguments of `fairray eval`."""

import sys

from fairray.cli import main

if __name__ == "__main__":
    main(["eval", *sys.argv[1:]])
