"""Write simulated data with known answers."""

from argparse import ArgumentParser, Namespace

from dustgas_app.commands.inputs import add_data_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="demo, dataset-a, dataset-b, lmc, smc or core")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--pixels", type=int, metavar="N", help="how many hold emission")
    parser.add_argument("--no-colour-correction", dest="colour_correction", action="store_false")
    add_data_output(parser)


def run(args: Namespace) -> int:
    from dustgas_app.data.simulate import simulate
    from dustgas_app.data.writing import save

    data = simulate(
        args.name, seed=args.seed, pixels=args.pixels, colour_correction=args.colour_correction
    )
    paths = save(data, args.out)
    print(f"{data.label}, {data.mask.sum():,} pixels: wrote {', '.join(map(str, paths))}")
    return 0
