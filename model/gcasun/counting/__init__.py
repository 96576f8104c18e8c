"""From a photo to a count, with points and regions."""
