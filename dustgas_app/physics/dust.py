"""From emission to the amount of dust and gas (Shetty et al. 2016, equations 6 and 30)."""

import math
from dataclasses import dataclass, fields

from dustgas_app.errors import InputError
from dustgas_app.physics.sed import LN10, Array, ln_planck_integral, namespace

PLANCK = 6.62607015e-27  # erg s
BOLTZMANN = 1.380649e-16  # erg/K
LIGHT_SPEED_CGS = 2.99792458e10
HYDROGEN_MASS = 1.6735575e-24  # g
SOLAR_MASS = 1.98840987e33  # g
SOLAR_LUMINOSITY = 3.828e33  # erg/s
PARSEC = 3.0856775815e18  # cm
SOLAR_MASS_PER_PC2 = SOLAR_MASS / PARSEC**2  # g/cm²


@dataclass(frozen=True, kw_only=True)
class DustProperties:
    """The constants that turn emission into Σ_d (M☉/pc²) and N(H) (cm⁻²)."""

    kappa0: float = 0.9  # cm² per gram of dust, at nu0
    nu0: float = 230.0  # GHz
    gas_to_dust: float = 100.0
    mass_per_hydrogen: float = 1.4  # hydrogen masses

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 < getattr(self, field.name) < math.inf:
                raise InputError(f"{field.name} must be a positive number")

    def log_emissivity(self, T: Array, beta: Array) -> Array:
        """log S_IR − log Σ_d."""
        nu0 = self.nu0 * 1e9
        scale = SOLAR_MASS_PER_PC2 * self.kappa0 * 2 * PLANCK * nu0**4 / LIGHT_SPEED_CGS**2
        ln_x = namespace(T, beta).log(T * (BOLTZMANN / (PLANCK * nu0)))
        return (math.log(scale) + (4 + beta) * ln_x + ln_planck_integral(beta)) / LN10

    def log_column_density(self, log_sigma_dust: Array) -> Array:
        """log N(H) from log Σ_d."""
        atoms_per_gram = self.gas_to_dust / (self.mass_per_hydrogen * HYDROGEN_MASS)
        return log_sigma_dust + math.log10(SOLAR_MASS_PER_PC2 * atoms_per_gram)
