"""`python -m fairray`."""

from fairray.cli import main

main()
