"""`dustgas fit`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from dustgas_app.commands.inputs import add_input_options, load_from
from dustgas_app.files import check_destination, checkpoint_for
from dustgas_app.inference.settings import MODELS, SAMPLERS, SEDS
from dustgas_app.physics.dust import DustProperties

STRUCTURE = "model", "sed", "components"  # which decide what priors there are
DUST = {
    "kappa0": "opacity at nu0, in cm² per gram of dust",
    "nu0": "GHz",
    "gas_to_dust": "mass ratio",
    "mass_per_hydrogen": "gas mass per hydrogen atom, in hydrogen masses",
}


def name_and_numbers(text: str) -> tuple[str, Any]:
    name, numbers = text.split("=")
    values = [float(number) for number in numbers.split(",")]
    return name, values[0] if len(values) == 1 else tuple(values)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument("--out", required=True, type=Path, help="the netCDF file to write")
    group = parser.add_argument_group("fit", "A saved fit as INPUT supplies its own settings.")

    def option(*flags: str, **keywords: Any) -> None:
        group.add_argument(*flags, default=None, **keywords)

    option("--model", choices=MODELS, help="default: joint")
    option("--sed", choices=SEDS, help="the SED's shape (default: mbb)")
    option("--break-wavelength", type=float, metavar="UM", help="of the broken SED (default: 300)")
    option("--components", type=int, metavar="N", help="Gaussians in the population (default: 1)")
    option("--seed", type=int, metavar="N")
    option("--ess", type=int, metavar="N", help="least effective sample size (default: 400)")
    option("--no-colour-correction", dest="colour_correction", action="store_false")
    option("--fit-bands", nargs="+", metavar="BAND", help="default: those from 100 µm to 1.3 mm")
    pairs: dict[str, Any] = {"action": "append", "type": name_and_numbers}
    option("--prior", dest="priors", metavar="NAME=X[,Y]", help="as in mean_beta=2,0.3", **pairs)
    option("--calibration", metavar="NAME=FRACTION", help="of an instrument or a band", **pairs)
    option("--fix-calibration", action="store_true", help="hold every factor at one")
    option("--cut-above", type=int, metavar="N", help="pixels in a large map (default: 500)")
    option("--fixed-beta", type=float, metavar="BETA")
    option("--every", type=int, metavar="N", help="fit one pixel in N")
    option("--sampler", choices=SAMPLERS, help="nuts is the slow reference")
    option("--max-sweeps", type=int, metavar="N", help="per chain, before giving up")
    for name, meaning in DUST.items():
        default = getattr(DustProperties, name)
        option(
            f"--{name.replace('_', '-')}", type=float, metavar="X", help=f"{meaning} ({default:g})"
        )


def settings_from(args: argparse.Namespace, saved: dict[str, Any]) -> dict[str, Any]:
    from dataclasses import fields, replace

    from dustgas_app.inference.settings import FitSettings

    given = vars(args) | {"bands": args.fit_bands}
    names = [field.name for field in fields(FitSettings)]
    chosen = {name: given[name] for name in names if given.get(name) is not None}
    before = FitSettings(**saved)
    if any(chosen.get(n, getattr(before, n)) != getattr(before, n) for n in STRUCTURE):
        saved = {k: v for k, v in saved.items() if k not in ("priors", "calibration")}
    for name in ("priors", "calibration"):
        chosen[name] = dict(saved.get(name, {})) | dict(chosen.get(name, ()))
    dust = {name: given[name] for name in DUST if given[name] is not None}
    return saved | chosen | {"dust": replace(saved.get("dust", DustProperties()), **dust)}


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    import dustgas_app as dg
    from dustgas_app.data.storage import holds_fit

    data = load_from(args)
    checkpoint = checkpoint_for(check_destination(args.out, protect=[*data.sources, *args.inputs]))
    is_saved = holds_fit(args.inputs[0])
    settings = settings_from(
        args, dg.open_fit(args.inputs[0]).settings.changed() if is_saved else {}
    )
    shape = "{desc:<12}{percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(total=1.0, bar_format=shape, desc="Preparing", leave=False, delay=0.3) as bar:

        def show(progress: Any) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.set_postfix_str(f"ESS {progress.ess:.0f}" if progress.ess else "", refresh=False)
            bar.miniters = 0
            bar.update(progress.fraction - bar.n)

        result = dg.fit(data, progress=show, checkpoint=checkpoint, **settings)
    result.save(args.out)
    checkpoint.unlink(missing_ok=True)
    print(f"{data.label}: {result.settings.title}, {len(result.pixels):,} pixels")
    table = result.summary().drop(columns="converged")
    print(table.to_string(float_format="{:.3f}".format, formatters={"ess": "{:.0f}".format}))
    print(*result.notes, result.verdict, f"Wrote {args.out}", sep="\n")
    if not result.converged:
        print("dustgas: the fit was written, but has not converged", file=sys.stderr)
    return 0 if result.converged else 3
