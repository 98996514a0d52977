"""Rollouts alone, as a Ray job. It takes the arguments of `fairray rollouts`."""

import sys

from fairray.cli import main

if __name__ == "__main__":
    main(["rollouts", *sys.argv[1:]])
