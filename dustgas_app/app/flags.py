"""Messages name the command's options. In the app, they should name its controls."""

import re

CONTROLS = {
    "band": "Band",
    "unit": "Unit",
    "beam": "Beam",
    "hdu": "HDU",
    "error": "Use as",
    "resolution": "Resolution",
    "resolution-pc": "resolution [pc]",
    "distance": "Distance",
    "pixel-size": "Pixel size",
    "min-snr": "Min. S/N",
    "co-error": "CO error",
    "co-efficiency": "CO beam efficiency",
    "co-unit": "CO unit",
    "co-line": "CO line",
    "velocity-range": "Velocity range",
    "mask": "Pixels to fit",
    "sky": "Draw background",
    "exclude": "Draw exclusion",
    "every": "Fit one pixel in",
}
_FLAG = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?![\w-]|\.\w)( FILE=)?")


def as_controls(message: str) -> str:
    """An option with no control stays as it is, since `dustgas serve` takes it."""

    def control(found: re.Match[str]) -> str:
        if found[1] not in CONTROLS:
            return found[0]
        return f"“{CONTROLS[found[1]]}”" + " = " * bool(found[2])

    return _FLAG.sub(control, message)
