"""FITS maps become matched pixels: recognise, smooth and regrid, then measure the sky."""
