"""Write the matched pixel table that a fit would use."""

from argparse import ArgumentParser, Namespace

from dustgas_app.commands.inputs import add_data_output, add_input_options, load_from


def add_arguments(parser: ArgumentParser) -> None:
    add_input_options(parser)
    add_data_output(parser)


def run(args: Namespace) -> int:
    from dustgas_app.data.observations import WARNING
    from dustgas_app.data.writing import check_output, save

    check_output(args.out)
    data = load_from(args)
    paths = save(data, args.out)
    for note in data.history:
        if not note.startswith(WARNING):
            print(note)
    bands = ", ".join(data.band_names) + ("" if data.co is None else " and CO")
    print(f"{bands}, {data.mask.sum():,} pixels to fit: wrote {', '.join(map(str, paths))}")
    return 0
