"""Simulated data with known answers, after Shetty et al. (2016) and Kelly et al. (2012)."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from dustgas_app.data import clouds
from dustgas_app.data.limits import MAX_FITTED_PIXELS
from dustgas_app.data.observations import Observations, SkyGrid
from dustgas_app.data.observe import observe, pixel_statistics
from dustgas_app.data.sky import angular_size, ra_dec
from dustgas_app.errors import InputError
from dustgas_app.physics.bands import BANDS, HERSCHEL
from dustgas_app.physics.dust import DustProperties

COLDEST = 5.0  # K; a large sample of a normal population would otherwise reach zero


@dataclass(frozen=True)
class Population:
    """Normal T, β and log I_CO, with log S_IR scattered about a line."""

    mu_T: float
    sigma_T: float
    mu_beta: float
    sigma_beta: float
    rho_T_beta: float
    mu_log_co: float
    sigma_log_co: float
    slope: float
    intercept: float
    scatter: float = 0.0

    def draw(
        self, count: int, rng: np.random.Generator, *, rho_T_co: float = 0.0
    ) -> dict[str, np.ndarray]:
        """`T`, `beta`, `log_co` and `log_s_ir`, each of shape (count,)."""
        co, T, beta, residual = rng.normal(size=(4, count))
        T = rho_T_co * co + np.sqrt(1 - rho_T_co**2) * T
        beta = self.rho_T_beta * T + np.sqrt(1 - self.rho_T_beta**2) * beta
        log_co = self.mu_log_co + self.sigma_log_co * co
        return {
            "T": np.maximum(self.mu_T + self.sigma_T * T, COLDEST),
            "beta": self.mu_beta + self.sigma_beta * beta,
            "log_co": log_co,
            "log_s_ir": self.intercept + self.slope * log_co + self.scatter * residual,
        }


# Shetty's Tables 1 and 2, 3 and 5, and 4 and 6.
DATASET_A = Population(25.0, 2.1, 1.98, 0.30, 0.47, 1.57, 0.17, 1.5, -2.0)
DATASET_B = Population(25.3, 2.2, 1.24, 0.33, 0.0, 0.15, 0.28, 1.2, -2.0)
LMC = Population(24.3, 4.3, 1.32, 0.28, -0.74, -0.59, 0.32, 1.25, -2.5)
SMC = Population(25.7, 1.8, 0.99, 0.10, -0.15, -0.76, 0.21, 1.47, -2.1)

# Mean and sd in K km/s of the normal whose positive part has dataset B's moments of log I_CO.
DATASET_B_CO = (1.597, 0.778)
HERSCHEL_NOISE = np.array([0.8, 1.0, 0.45, 0.27, 0.15])  # MJy/sr, typical of a 36″ pixel


def simulate(
    name: str, *, seed: int = 0, pixels: int | None = None, colour_correction: bool = True
) -> Observations:
    """One of `SIMULATIONS`, with its `truth`. `pixels` is the number of rows in the mask."""
    key = name.strip().lower().replace("_", "-")
    if key not in SIMULATIONS:
        raise InputError(f"No simulation is called {name!r}: choose from {', '.join(SIMULATIONS)}")
    make, default_pixels, label = SIMULATIONS[key]
    count = default_pixels if pixels is None else pixels
    if not 1 <= count <= MAX_FITTED_PIXELS:
        raise InputError(f"--pixels must be from 1 to {MAX_FITTED_PIXELS:,}, not {count:,}")
    if seed < 0:
        raise InputError(f"--seed must not be negative, but is {seed}")
    data = make(count, np.random.default_rng(seed), colour_correction=colour_correction)
    corrections = "with" if colour_correction else "without"
    note = f"Simulated as {key!r} from seed {seed}, {corrections} colour corrections."
    return replace(data, label=label, history=(note, *data.history))


def _dataset_a(count: int, rng: np.random.Generator, **options: Any) -> Observations:
    options |= DATASET_A.draw(count, rng)
    return observe(**options, population=asdict(DATASET_A), seed=rng)


def _dataset_b(count: int, rng: np.random.Generator, **options: Any) -> Observations:
    from scipy.stats import truncnorm

    mean, sd = DATASET_B_CO
    log_co = np.log10(truncnorm.rvs(-mean / sd, np.inf, mean, sd, count, random_state=rng))
    return observe(
        T=DATASET_B.mu_T + DATASET_B.sigma_T * np.sqrt(3) * rng.uniform(-1, 1, count),
        beta=rng.normal(DATASET_B.mu_beta, DATASET_B.sigma_beta, count),
        log_s_ir=DATASET_B.intercept + DATASET_B.slope * log_co,
        log_co=log_co,
        fractional_error=[0.05, 0.05, 0.07, 0.07, 0.07],
        population=asdict(DATASET_B),
        seed=rng,
        **options,
    )


def _galaxy(
    population: Population,
    *,
    centre: tuple[float, float],
    pixel_size: float,
    arms: float,
    rho_T_co: float = 0.0,
    **noise: Any,
) -> Callable[..., Observations]:
    def make(count: int, rng: np.random.Generator, **options: Any) -> Observations:
        side = int(1.7 * np.sqrt(count)) + 12
        drawn = population.draw(count, rng, rho_T_co=rho_T_co)
        pictures = clouds.galaxy(side, rng, arms=arms), clouds.turbulence(side, rng, index=3.5)
        position = clouds.arrange(*pictures, drawn["log_s_ir"], drawn["T"])
        for name, values in drawn.items():
            options[name] = np.full(side * side, np.nan)
            options[name][position] = values
        data = observe(
            fractional_error=[band.repeatability for band in HERSCHEL],
            population=asdict(population),
            seed=rng,
            **noise,
            **options,
        )
        return _placed(data, clouds.square_grid(side, centre, pixel_size))

    return make


def _core(count: int, rng: np.random.Generator, **options: Any) -> Observations:
    """A starless core beside a protostar, with the central values of Kelly's CB244."""
    side = int(1.6 * np.sqrt(count)) + 12
    x, y = (offset * (side / 2) / np.sqrt(count / np.pi) for offset in clouds.offsets(side))
    radius = np.hypot(0.85 * x + 0.25 * y, 1.1 * y)  # about 1 at the cloud's edge
    radius *= np.exp(0.12 * clouds.turbulence(side, rng, index=3.5))
    depth = 0.75 * np.log10(1 + (radius / 0.15) ** 2) + 0.8 * radius**2  # dex below the peak N(H)
    envelope = np.tanh(depth / 0.5)
    log_n_h = 22.65 - depth
    beta = 1.88 + 0.2 * depth + 0.04 * envelope * rng.normal(size=depth.shape)
    heating = 0.04 * x + 0.045 * clouds.turbulence(side, rng, index=3.2)
    T = 11.6 * np.exp(0.1 * depth + envelope * heating)
    from_star = np.hypot(x + 0.42, y + 0.25)
    glow = np.exp(-0.5 * (from_star / 0.055) ** 2)
    T, log_n_h, protostar = T + 7 * glow, log_n_h + 0.6 * glow, from_star < 0.15
    cloud = np.argsort(np.where(protostar, np.inf, radius), axis=None)[:count]
    mask = np.isin(np.arange(side * side), cloud)
    T, beta, log_n_h = (
        np.where(mask | protostar.ravel(), values.ravel(), np.nan) for values in (T, beta, log_n_h)
    )
    dust = DustProperties()
    bands = (*HERSCHEL, BANDS["LABOCA_870"], BANDS["MAMBO_1200"])
    data = observe(
        T=T,
        beta=beta,
        log_s_ir=log_n_h - dust.log_column_density(0.0) + dust.log_emissivity(T, beta),
        bands=bands,
        fractional_error=[band.repeatability for band in bands],
        sky_noise=[2.0, 3.0, 2.2, 1.2, 0.55, 0.5, 0.25],
        seed=rng,
        **options,
    )
    assert data.truth is not None
    truth = replace(data.truth, population=pixel_statistics(data.truth.pixels, mask))
    note = f"The warm protostar's {protostar.sum()} pixels are left out of the mask."
    data = replace(data, mask=mask, truth=truth, history=(note,))
    return _placed(data, clouds.square_grid(side, (351.44, 74.29), 10.0))


def _placed(data: Observations, grid: SkyGrid) -> Observations:
    ra, dec = ra_dec(grid.wcs, grid.x, grid.y)
    return replace(data, grid=grid, ra=ra, dec=dec)


# Averaged over 100 pc, the Magellanic Clouds' maps have next to no noise.
_DEEP: dict[str, Any] = {"sky_noise": HERSCHEL_NOISE / 100, "co_noise": 0.001}

# Name: (maker, pixels, label).
SIMULATIONS: dict[str, tuple[Callable[..., Observations], int, str]] = {
    "demo": (
        _galaxy(
            replace(LMC, scatter=0.15),
            centre=(80.89, -69.76),
            pixel_size=angular_size(100, 0.05),
            arms=1.1,
            rho_T_co=0.45,
            sky_noise=HERSCHEL_NOISE,
            co_noise=0.045,
            co_fractional_error=0.0,
        ),
        1500,
        "Simulated galaxy (demo)",
    ),
    "dataset-a": (_dataset_a, 75, "Simulated dataset A"),
    "dataset-b": (_dataset_b, 100, "Simulated dataset B"),
    "lmc": (
        _galaxy(LMC, centre=(80.89, -69.76), pixel_size=angular_size(100, 0.05), arms=0.4, **_DEEP),
        1584,
        "Simulated LMC-like galaxy",
    ),
    "smc": (
        _galaxy(SMC, centre=(13.19, -72.83), pixel_size=angular_size(100, 0.06), arms=0.0, **_DEEP),
        132,
        "Simulated SMC-like galaxy",
    ),
    "core": (_core, 1200, "Simulated starless core"),
}
