"""A fit as files for other tools. Each says whether the fit converged."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from astropy.io import fits
from astropy.table import Column, Table

from dustgas_app.data import details, writing
from dustgas_app.data.opening import FITS_SUFFIXES
from dustgas_app.errors import InputError
from dustgas_app.files import CREATOR, PathLike, atomic_write, check_ours, make_folder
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


def export_all(fit: Fit, folder: PathLike) -> list[Path]:
    """Write every export that suits the fit's data into `folder`, replacing only earlier ones."""
    folder = make_folder(folder)
    pixels, latex = (check_ours(folder / name) for name in ("pixel_results.ecsv", "summary.tex"))
    summary = check_ours(folder / "summary.csv", mark="parameter,mean,sd,hpd_low")
    regions = None if fit.data.ra is None else check_ours(folder / "selection.reg")
    paths = _write_map_files(fit, folder) if fit.data.grid else []
    paths += [export_pixels(fit, pixels), export_summary(fit, summary), export_summary(fit, latex)]
    if regions:
        paths.append(export_regions(fit.data.select(fit.pixels), regions, comment=fit.verdict))
    return paths


def export_maps(fit: Fit, path: PathLike) -> list[Path]:
    """FITS maps of each quantity: its median, then the HDUs ERROR, LOW and HIGH.

    A folder gets a file per quantity. A name ending in `.fits` gets them all in one file, as
    the HDUs T, T_ERROR and so on.
    """
    if fit.data.grid is None:
        raise InputError("This fit is of a table with no map, so export its pixels instead")
    path = Path(path).expanduser()
    if path.suffix.lower() not in FITS_SUFFIXES:
        return _write_map_files(fit, path)
    together = {
        f"{name}_{part}".rstrip("_"): image
        for name in fit.quantities
        for part, image in _planes(fit, name).items()
    }
    with atomic_write(path, protect=fit.data.sources) as draft:
        writing.write_fits(_file(together), draft)
    return [path]


def export_pixels(fit: Fit, path: PathLike) -> Path:
    """A row per fitted pixel, as `.ecsv`, `.csv`, `.fits` or `.vot`."""
    return writing.write_table(results_table(fit), path, protect=fit.data.sources)


def export_summary(fit: Fit, path: PathLike) -> Path:
    """`fit.summary()` as `.csv`, or as a LaTeX table in `.tex`."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".csv", ".tex"):
        raise InputError(f"Cannot write {path}: a summary's name ends in .csv or .tex")
    is_csv = path.suffix.lower() == ".csv"
    text = fit.summary().to_csv(index_label="parameter") if is_csv else summary_latex(fit)
    with atomic_write(path, protect=fit.data.sources) as draft:
        draft.write_text(text, "utf-8", newline="")
    return path


def results_table(fit: Fit) -> Table:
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
        table[key if key == "chi2" else f"chi2_{key}"] = Column(
            values.values, unit=unit or None, dtype=float if values.dtype.kind == "f" else int
        )
    table["converged"] = np.full(len(table), fit.converged)
    table.meta["creator"] = CREATOR
    table.meta |= {"object": fit.data.label, "model": fit.settings.title, "verdict": fit.verdict}
    return table


def _write_map_files(fit: Fit, folder: Path) -> list[Path]:
    files = {name: _file(_planes(fit, name)) for name in fit.quantities}
    return writing.write_images(files, folder, protect=fit.data.sources)


def _unit(name: str, *, spread: bool) -> str:
    quantity = PIXEL_QUANTITIES[name]
    if not quantity.logarithm:
        return quantity.unit
    return "dex" if spread else f"dex({quantity.unit})"


def _planes(fit: Fit, name: str) -> dict[str, tuple[np.ndarray, fits.Header]]:
    data, planes = fit.data, {}
    assert data.grid is not None
    for statistic, (part, meaning) in STATISTICS.items():
        cards = {
            "BTYPE": (name, meaning),
            "OBJECT": data.label,
            "MODEL": fit.settings.title,
            "CONVERGE": (fit.converged, "whether the sampler converged"),
            details.SIMULATED_CARD: (data.is_simulated, "whether the data are simulated"),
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
