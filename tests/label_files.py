"""Writes small folders of label files, with blank images."""

from PIL import Image


def write(folder, files, images=("images/a.jpg", "images/b.jpg")):
    """Each image is 200x100."""
    for name in [*files, *images]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name in files:
            (folder / name).write_bytes(files[name].encode())
        else:
            Image.new("RGB", (200, 100)).save(folder / name)
    return folder
