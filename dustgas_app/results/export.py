"""A fit as files for other tools. Each says whether the fit converged."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from astropy.io import fits
from astropy.table import Column, Table

from dustgas_app.data import details, writing
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike, atomic_write, make_folder
from dustgas_app.physics.quantities import PIXEL_QUANTITIES
from dustgas_app.results.export_latex import summary_latex
from dustgas_app.results.export_regions import export_regions

if TYPE_CHECKING:
    from dustgas_app.results.fit import Fit

# Statistic: (name of its HDU, meaning).
STATISTICS = {
    "median": ("", "posterior median"),
    "sd": ("ERROR", "posterior standard deviation"),
    "low": ("LOW", "lower end of the 95% HPD interval"),
    "high": ("HIGH", "upper end of the 95% HPD interval"),
}


def export_all(fit: "Fit", folder: PathLike) -> list[Path]:
    """Write every export that suits the fit's data into `folder`."""
    folder = make_folder(folder)
    paths = [
        export_pixels(fit, folder / "pixel_results.ecsv"),
        export_summary(fit, folder / "summary.csv"),
        export_summary(fit, folder / "summary.tex"),
    ]
    if fit.data.ra is not None:
        fitted = fit.data.select(fit.pixels)
        paths.append(export_regions(fitted, folder / "selection.reg", comment=fit.verdict))
    return paths + (export_maps(fit, folder) if fit.data.grid else [])


def export_maps(fit: "Fit", path: PathLike) -> list[Path]:
    """FITS maps of each quantity: its median, then the HDUs ERROR, LOW and HIGH.

    A folder gets a file per quantity. A name ending in `.fits` gets them all in one file, as
    the HDUs T, T_ERROR and so on.
    """
    if fit.data.grid is None:
        raise InputError("This fit is of a table with no map, so export its pixels instead")
    path = Path(path).expanduser()
    planes = {name: _planes(fit, name) for name in fit.quantities}
    if path.suffix.lower() != ".fits":
        files = {name: _file(images) for name, images in planes.items()}
        return writing.write_images(files, path, protect=fit.data.sources)
    together = {
        f"{name}_{part}".rstrip("_"): image
        for name, images in planes.items()
        for part, image in images.items()
    }
    with atomic_write(path, protect=fit.data.sources) as draft:
        _file(together).writeto(draft)
    return [path]


def export_pixels(fit: "Fit", path: PathLike) -> Path:
    """A row per fitted pixel, as `.ecsv`, `.csv`, `.fits` or `.vot`."""
    return writing.write_table(results_table(fit), path, protect=fit.data.sources)


def export_summary(fit: "Fit", path: PathLike) -> Path:
    """`fit.summary()` as `.csv`, or as a LaTeX table in `.tex`."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".csv", ".tex"):
        raise InputError(f"Cannot write {path}: a summary's name ends in .csv or .tex")
    is_csv = path.suffix.lower() == ".csv"
    text = fit.summary().to_csv(index_label="parameter") if is_csv else summary_latex(fit)
    with atomic_write(path, protect=fit.data.sources) as draft:
        draft.write_text(text, "utf-8", newline="")
    return path


def results_table(fit: "Fit") -> Table:
    """Each fitted pixel's position and photometry, posterior summary and χ² estimates."""
    table = writing.pixel_table(fit.data.select(fit.pixels))
    table.add_column(fit.pixels, name="pixel", index=0)
    for name in fit.quantities:
        for statistic, (_, meaning) in STATISTICS.items():
            table[f"{name}_{statistic}"] = Column(
                fit.pixel_summary[f"{name}_{statistic}"].values,
                unit=_unit(name, spread=statistic == "sd") or None,
                description=meaning,
            )
    for key, values in fit.chi2.reindex(pixel=fit.pixels).items():
        name = str(key).removesuffix("_err")
        unit = _unit(name, spread=name != key) if name in PIXEL_QUANTITIES else None
        table[key if key == "chi2" else f"chi2_{key}"] = Column(values.values, unit=unit or None, dtype=float if values.dtype.kind == "f" else int)
    table["converged"] = np.full(len(table), fit.converged)
    table.meta |= {"object": fit.data.label, "model": fit.settings.model, "verdict": fit.verdict}
    return table


def _unit(name: str, *, spread: bool) -> str:
    quantity = PIXEL_QUANTITIES[name]
    if not quantity.logarithm:
        return quantity.unit
    return "dex" if spread else f"dex({quantity.unit})"


def _planes(fit: "Fit", name: str) -> dict[str, tuple[np.ndarray, fits.Header]]:
    data, planes = fit.data, {}
    assert data.grid is not None
    for statistic, (part, meaning) in STATISTICS.items():
        cards = {
            "BTYPE": (name, meaning),
            "OBJECT": data.label,
            "MODEL": fit.settings.model,
            "CONVERGE": (fit.converged, "whether the sampler converged"),
            details.SIMULATED_CARD: (data.truth is not None, "whether the data are simulated"),
            "COMMENT": fit.verdict,
        }
        if name == "log_co" and data.co_line:
            cards["LINE"] = f"CO({data.co_line})"
        header = writing.sky_header(data.grid, _unit(name, spread=statistic == "sd"), cards)
        for note in () if part else (*data.history, *fit.notes):
            header.add_history(writing.as_fits_text(note))
        image = data.grid.image(fit.pixel_summary[f"{name}_{statistic}"].values, fit.pixels)
        planes[part] = image.astype(np.float32), header
    return planes


def _file(images: dict[str, tuple[np.ndarray, fits.Header]]) -> fits.HDUList:
    hdus = fits.HDUList()
    for name, (image, header) in images.items():
        hdus.append((fits.ImageHDU if len(hdus) else fits.PrimaryHDU)(image, header))
        if name:
            hdus[-1].name = name
    return hdus
