"""The whole pipeline, as a Ray job. It takes the arguments of `fairray run`."""

import sys

from fairray.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
