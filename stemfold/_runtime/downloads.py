"""Other people's files: from ``$STEMFOLD_DATA``, else the user's cache, else their address."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stemfold._runtime.files import replacing
from stemfold.errors import StemfoldError

_TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    """Where downloads are kept."""
    from platformdirs import user_cache_path

    return user_cache_path("stemfold")


@dataclass(frozen=True)
class Download:
    """A file's path inside a data folder, and where it is published.

    A file that is published as plain text is also found gzipped, with ``.gz`` added to its name.
    """

    file: str
    url: str

    def locate(self) -> Path | None:
        """The file, if it is on this machine."""
        folders = [os.environ.get("STEMFOLD_DATA"), cache_folder()]
        names = self.file, f"{self.file}.gz"
        paths = (Path(folder).expanduser() / name for folder in folders if folder for name in names)
        return next((path for path in paths if path.is_file()), None)

    def load[Content](self, what: str, read: Callable[[Path], Content]) -> Content:
        """What ``read`` makes of the file. A download reaches the cache only if that accepts it."""
        path = self.locate()
        try:
            return read(path) if path else self._download(what, read)
        except (OSError, StemfoldError) as error:
            cause = error if isinstance(error, StemfoldError) else type(error).__name__
            fault = f"{path} does not hold {what}" if path else f"the download of {what} failed"
            raise StemfoldError(
                f"{fault} ({cause}). Get {self.url} and save it as {self.file} in "
                f"{cache_folder()}, or in a folder that $STEMFOLD_DATA names."
            ) from None

    def _download[Content](self, what: str, read: Callable[[Path], Content]) -> Content:
        import pooch

        print(f"Downloading {what} from {self.url}", file=sys.stderr)
        with replacing(cache_folder() / self.file) as draft:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(self.url, str(draft), None)
            return read(draft)
