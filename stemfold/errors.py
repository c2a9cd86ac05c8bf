"""The errors that a user can cause and mend."""


class StemfoldError(ValueError):
    """Bad input or a bad option. The message is complete, so commands print it and stop."""


class FormatError(StemfoldError):
    """A fault at one line of a file."""

    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file, self.line, self.cause = file, line, cause

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


class Notice(UserWarning):
    """stemfold has made a choice that the user should know of."""
