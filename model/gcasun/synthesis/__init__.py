"""Makes labelled scenes from cut-outs, backgrounds and procedural shapes.

Pictures in the making are float32 in 0..1, (height, width, channels). Alpha is not premultiplied.
"""
