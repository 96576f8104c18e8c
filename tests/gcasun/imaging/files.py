import io

import numpy as np
import tifffile

from gcasun.imaging.photo import Photo


def pixels(source, **options):
    photo = Photo(source, **options)
    return np.asarray(photo.view((photo.width, photo.height))).astype(int)


def tiff(samples, **settings):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **settings)
    return file.getvalue()
