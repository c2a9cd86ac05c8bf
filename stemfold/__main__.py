"""``python -m stemfold``."""

from stemfold.cli import run

if __name__ == "__main__":
    run()
