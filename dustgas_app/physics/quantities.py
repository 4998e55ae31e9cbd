"""The name, symbol and unit of everything that a fit reports."""

from typing import NamedTuple


class Quantity(NamedTuple):
    symbol: str  # plain text
    unit: str = ""  # as astropy parses it; for a logarithm, the unit of its argument
    logarithm: bool = False


PIXEL_QUANTITIES = {
    "T": Quantity("T", "K"),
    "beta": Quantity("β"),
    "beta_change": Quantity("Δβ"),
    "log_co": Quantity("log I_CO", "K km / s", True),
    # From surface brightness.
    "log_s_ir": Quantity("log S_IR", "erg / (s cm2 sr)", True),
    "log_sigma_dust": Quantity("log Σ_d", "solMass / pc2", True),
    "log_n_h": Quantity("log N(H)", "1 / cm2", True),
    # From flux densities: the last two need a distance.
    "log_f_ir": Quantity("log F_IR", "erg / (s cm2)", True),
    "log_mass_per_d2": Quantity("log M_d/D²", "solMass / Mpc2", True),
    "log_l_ir": Quantity("log L_IR", "solLum", True),
    "log_dust_mass": Quantity("log M_d", "solMass", True),
}

POPULATION_QUANTITIES = {
    "mu_T": Quantity("mean T", "K"),
    "sigma_T": Quantity("sd of T", "K"),
    "mu_beta": Quantity("mean β"),
    "sigma_beta": Quantity("sd of β"),
    "rho_T_beta": Quantity("ρ(T, β)"),
    "mu_log_co": Quantity("mean log I_CO", "K km / s", True),
    "sigma_log_co": Quantity("sd of log I_CO", "dex"),
    "slope": Quantity("slope"),
    "intercept": Quantity("intercept", "erg / (s cm2 sr)", True),
    "scatter": Quantity("scatter", "dex"),
    "slope_log_T_co": Quantity("log T–log I_CO slope"),
    "mu_beta_change": Quantity("mean Δβ"),
    "sigma_beta_change": Quantity("sd of Δβ"),
    "cold_T": Quantity("cold T", "K"),
    "cold_ratio": Quantity("cold ÷ warm mass"),
    "filling": Quantity("filling factor"),
    "excess_noise": Quantity("excess noise"),
    "outlier_share": Quantity("outlier share"),
}
