"""A set of FITS maps becomes `Observations`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from dustgas_app.data import areas, details
from dustgas_app.data.filter_curves import with_filter_curves
from dustgas_app.data.maps import background, headers
from dustgas_app.data.maps.grid import BANDS_PER_FIT, Target, choose_target
from dustgas_app.data.maps.images import open_unpacked
from dustgas_app.data.maps.layers import Regridded, final_noise, regrid
from dustgas_app.data.maps.recognise import SkyMap
from dustgas_app.data.observations import WARNING, Observations, SkyGrid
from dustgas_app.data.opening import about
from dustgas_app.data.options import LoadOptions
from dustgas_app.data.sky import ra_dec
from dustgas_app.errors import InputError


def load_maps(files: Sequence[tuple[Path, Path]], options: LoadOptions) -> Observations:
    """`files` pairs each path with its unpacked copy."""
    with ExitStack() as stack:
        dust, co = _sorted_maps([_recognised(*file, options, stack) for file in files])
        bands = with_filter_curves(tuple(m.band for m in dust), options.filter_curves)
        target = choose_target(dust, co, options)
        layers = [regrid(m, target, stack) for m in dust]
        co_layer = regrid(co, target, stack) if co else None

    # The fitted bands decide what is sky and what is source.
    guides = [m for m in layers if m.source.band.fitted_by_default] or layers
    usable = np.sum([np.isfinite(m.values) for m in guides], axis=0) >= min(
        BANDS_PER_FIT, len(guides)
    )
    for layer in [*layers, co_layer] if co_layer else layers:
        if not np.isfinite(layer.values[usable]).any():
            raise InputError(f"{layer.source.path.name}: Its data do not overlap the other maps'")
    beam = max(target.beam / target.pixel_size, 1.0)
    covered = np.any([np.isfinite(m.values) for m in layers], axis=0)
    y, x = (index.astype(np.int32) for index in np.nonzero(covered))
    grid = SkyGrid(**target._asdict(), y=y, x=x)

    history = [_grid_note(target)]
    if beam > 1.2:
        history.append(
            f"{WARNING}With {beam**2:.2g} pixels to a beam, neighbours share their noise."
        )
    sky = _choose_sky(guides, usable, grid, beam, options, history)
    for layer in layers:
        _subtract_zero_level(layer, sky, options)
        layer.noise[:] = final_noise(layer, sky)
    snr = background.combined_snr(
        [m.values for m in guides],
        [0] * len(guides),
        (_floored(m) for m in guides),
        lead=background.LONE_BAND_LEAD,
    )
    mask = background.emitting_region(snr, usable, sky, beam)
    if options.mask != "auto" or not mask.any():
        mask = usable
    if options.mask == "auto":
        history.append(
            f"{WARNING}No emission stands out from the noise, so the mask holds every pixel."
            if mask is usable
            else "The mask is the smoothed emission, grown by one beam, less any empty sky."
        )

    flux = np.stack([m.values[covered] for m in layers], axis=1)
    error = np.stack([m.noise[covered] for m in layers], axis=1)
    sky_noise = np.array([np.nanmedian(column) for column in error.T])
    for band, values, errors, layer in zip(bands, flux.T, error.T, layers, strict=True):
        noise = errors if options.noise == "measured" else 0.0
        errors[:] = np.maximum(np.hypot(noise, band.repeatability * values), _tiny(layer))
    history.append(
        "Errors are the noise and each band's repeatability, in quadrature."
        if options.noise == "measured"
        else "Errors are each band's repeatability alone, as in Shetty et al. (2016)."
    )
    co_values = co_error = None
    if co_layer:
        co_error = np.maximum(final_noise(co_layer, sky), _tiny(co_layer))[covered]
        _subtract_zero_level(co_layer, None, options)  # only a level that the user gives
        co_values = co_layer.values[covered]
    maps = [*dust, co] if co else dust
    label, notes = _label(dust), [note for m in maps for note in (m.describe(), *m.notes)]
    co_line = co.line if co else None
    del layers, guides, layer  # a mosaic's images are large
    ra, dec = ra_dec(grid.wcs, x, y)
    for array in (flux, error, ra, dec):
        array.flags.writeable = False  # spares a copy
    return Observations(
        bands=bands,
        flux=flux,
        error=error,
        mask=mask[covered],
        co=co_values,
        co_error=co_error,
        co_line=co_line,
        ra=ra,
        dec=dec,
        sky_noise=sky_noise,
        grid=grid,
        label=label,
        history=(*notes, *history),
    )


def _recognised(path: Path, plain: Path, options: LoadOptions, stack: ExitStack) -> SkyMap:
    with about(path):
        sky_map = SkyMap(path, open_unpacked(plain, stack), options)
        sky_map.check()
        return sky_map


def _sorted_maps(maps: list[SkyMap]) -> tuple[list[SkyMap], SkyMap | None]:
    """The dust maps by wavelength, and the CO map."""
    seen: dict[str, SkyMap] = {}
    for sky_map in maps:
        name = "CO" if sky_map.is_co else sky_map.band.name
        if name in seen:
            raise InputError(
                f"{name} is given twice, by {seen[name].path.name} and {sky_map.path.name}: "
                "leave one out, or correct it with --band FILE=BAND"
            )
        seen[name] = sky_map
    co = seen.pop("CO", None)
    if not seen:
        raise InputError(f"{maps[0].path.name}: It is a line map, so dust maps are needed with it")
    return sorted(seen.values(), key=lambda m: m.band.wavelength), co


def _choose_sky(
    guides: list[Regridded],
    usable: np.ndarray,
    grid: SkyGrid,
    beam: float,
    options: LoadOptions,
    history: list[str],
) -> np.ndarray | None:
    if options.sky:
        sky = grid.image(areas.inside_grid(options.sky, grid)) == 1
        if (count := np.sum(sky & usable)) < 5 * beam**2:
            raise InputError(f"The --sky region holds {count} pixels of the maps: cover five beams")
        history.append(f"Empty sky is the {count} pixels of your region.")
        return sky
    expected = [float(np.median(m.noise[usable & np.isfinite(m.values)])) for m in guides]
    found = background.find_sky([m.values for m in guides], expected, usable, beam)
    if found is not None:
        history.append(f"Found {found.sum()} pixels of empty sky.")
    elif options.zero_level == "auto":
        history.append(
            f"{WARNING}No empty sky was found, so the maps keep their own zero levels. Mark some "
            "with --sky, or give each level with --zero-level FILE=VALUE."
        )
    return found


def _subtract_zero_level(layer: Regridded, sky: np.ndarray | None, options: LoadOptions) -> None:
    name, notes, level = layer.source.path.name, layer.source.notes, layer.source.own.zero_level
    if level is None and sky is not None and options.zero_level == "auto":
        found = background.measure_sky(layer.values[sky])
        if found.pixels < (3 if options.sky else background.FEWEST_SKY_PIXELS):
            notes.append(f"{WARNING}{name} covers no empty sky, so it keeps its own zero level.")
            return
        level = found.level
        source = layer.values[~sky & np.isfinite(layer.values)]
        typical = np.median(source) if source.size else 0
        if not options.sky and level > max(3 * found.scatter, 0.5 * typical):
            notes.append(
                f"{WARNING}{name} stands on a flat level of {level:.3g} MJy/sr, as bright as "
                "its source. If that is signal, keep it with --zero-level none."
            )
    if level is not None:
        layer.values[:] -= level
        notes.append(f"{name}: subtracted a zero level of {level:.3g} {layer.source.final_unit}.")


def _tiny(layer: Regridded) -> float:
    """Float32 rounding: the noise of a map that has none."""
    return 1e-7 * float(np.nanmax(np.abs(layer.values)))


def _floored(layer: Regridded) -> np.ndarray:
    return np.fmax(layer.noise, 10 * _tiny(layer))


def _grid_note(target: Target) -> str:
    return (
        f"The common grid is {target.shape[1]} × {target.shape[0]} pixels of "
        f"{target.pixel_size:.4g}″, at a resolution of {target.beam:.4g}″."
    )


def _label(dust: list[SkyMap]) -> str:
    names = [headers.text_of(m.image.header, key) for key in ("OBJECT", "TARGET") for m in dust]
    prefix = os.path.commonprefix([m.path.stem for m in dust]).strip("_-. ")  # noqa: RUF071
    label = next(filter(None, names), prefix or dust[0].path.resolve().parent.name)
    simulated = any(m.image.header.get(details.SIMULATED_CARD) is True for m in dust)
    return f"{label} (simulated)" if simulated and "simulated" not in label.lower() else label
