"""``python -m stemfold``."""

from stemfold.cli import main

if __name__ == "__main__":
    main()
