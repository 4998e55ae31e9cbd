"""What the chains have produced, and whether it is enough."""

from typing import Any, NamedTuple

import arviz
import jax
import numpy as np
import xarray as xr

from dustgas_app.inference.noise import Params
from dustgas_app.inference.tally import Tally
from dustgas_app.physics.quantities import POPULATION_QUANTITIES

CHAINS = 2
R_HAT_LIMIT = 1.01


class Draws(NamedTuple):
    record: Params  # each (chain, draw, ...)
    stats: Params  # each (chain, draw)
    kept_at: np.ndarray  # (kept,) the draws at which the pixels were kept
    u: np.ndarray  # (chain, kept, axis, pixel)
    tallies: dict[str, Tally]  # of every draw, by quantity; only for a large map

    def reported(self) -> xr.Dataset:
        """The parameters that users see."""
        record, dims = self.record, ("chain", "draw")
        variables: dict = {n: (dims, record[n]) for n in POPULATION_QUANTITIES if n in record}
        variables["calibration"] = ((*dims, "band"), np.exp(record["ln_calibration"].astype(float)))
        chains, length = record["ln_calibration"].shape[:2]
        coords = {"chain": np.arange(chains), "draw": np.arange(length)}
        return xr.Dataset(variables, coords).astype(float)


def stack_chains(chains: list[Any]) -> Any:
    return jax.tree.map(lambda *parts: np.stack(parts), *chains)


def diagnose(posterior: xr.Dataset) -> xr.Dataset:
    """Bulk ESS and rank-normalised R-hat along a new dimension `statistic`; NaN for a constant."""
    varies = (posterior.max(("chain", "draw")) > posterior.min(("chain", "draw"))).compute()
    with np.errstate(all="ignore"):
        both = [arviz.ess(posterior), arviz.rhat(posterior)]
    table = xr.concat(both, "statistic").assign_coords(statistic=["ess", "r_hat"])
    # A factor of exactly 1 was fixed on purpose. Any other constant is a chain that is stuck.
    fixed = (posterior == 1).all(("chain", "draw"))
    stuck = xr.DataArray([0, np.inf], coords={"statistic": ["ess", "r_hat"]})
    return table.where(varies & table.notnull(), stuck).where(~fixed)


class Convergence(NamedTuple):
    ess: float  # the least
    r_hat: float  # the greatest

    @classmethod
    def of(cls, *diagnostics: xr.Dataset) -> Convergence:
        columns = [v.transpose("statistic", ...).values for d in diagnostics for v in d.values()]
        ess, r_hat = np.hstack([column.reshape(2, -1) for column in columns])
        return cls(float(np.nanmin(ess)), float(np.nanmax(r_hat)))

    def meets(self, ess: int) -> bool:
        return self.ess >= ess and self.r_hat < R_HAT_LIMIT
