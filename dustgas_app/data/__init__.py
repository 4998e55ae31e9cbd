"""Maps, tables and simulations become one immutable `Observations`."""
