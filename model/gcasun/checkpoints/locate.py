"""Finds the file that a `--weights` value means."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from gcasun.errors import CheckpointError

AUTHORS_URL = "https://github.com/Amordia/GCA-SUNet/releases/download/Release/gcasunet.pth"


def locate_weights(weights: str | os.PathLike[str] | None) -> Path:
    """None or "bundled" is the bundled checkpoint; "authors" is theirs, fetched on first use."""
    if weights is None or weights == "bundled":
        return Path(str(files("gcasun_weights") / "gcasun-everyday.safetensors"))
    return _authors() if weights == "authors" else Path(weights)


def cache_folder() -> Path:
    return Path(os.environ.get("GCASUN_CACHE_DIR") or user_cache_path("gcasun"))


def _authors() -> Path:
    cache = cache_folder()
    converted, original = cache / "gcasun-authors.safetensors", cache / "gcasunet.pth"
    if converted.exists():
        return converted
    # These are slow to import, and needed once.
    import pooch  # noqa: PLC0415

    from gcasun.checkpoints.authors import import_authors  # noqa: PLC0415

    url = os.environ.get("GCASUN_AUTHORS_URL", AUTHORS_URL)
    downloaded = not original.exists()
    try:
        pooch.retrieve(url, known_hash=None, fname=original.name, path=cache, progressbar=True)
        import_authors(original, converted)
    except OSError as error:
        raise CheckpointError(
            f"Could not fetch the authors' weights ({type(error).__name__}). Download {url} "
            f"on a machine that can, put it at {original} and run this again."
        ) from error
    finally:
        if downloaded:  # it has been converted, or it is not what it should be
            original.unlink(missing_ok=True)
    return converted
