"""`python -m pipeline`: the command line, from the code in the current study."""

from pipeline.cli import main

main()
