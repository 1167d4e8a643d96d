"""`python -m gridrun`, which is the same as `gridrun`."""

from gridrun.cli.main import main

if __name__ == "__main__":
    main()
