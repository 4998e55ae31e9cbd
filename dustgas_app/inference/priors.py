"""Default priors. A pair is a normal's (mean, sd) unless its name ends in `_range`."""

import math

Prior = float | tuple[float, float]

_MEANS: dict[str, Prior] = {"mean_ln_T": (math.log(20), 0.7), "mean_beta": (1.8, 1.0)}

DEFAULT_PRIORS: dict[str, dict[str, Prior]] = {
    "joint": {
        **_MEANS,
        "mean_log_s_ir": (-3.0, 5.0),
        "mean_log_co": (0.0, 5.0),
        # Scales of half-normals.
        "sd_ln_T": 0.5,
        "sd_beta": 1.0,
        "sd_log_s_ir": 2.0,
        "sd_log_co": 2.0,
        "excess_noise": 0.05,
        "lkj": 1.0,  # concentration: 1 is uniform over correlation matrices
        "outlier_share": 0.02,  # mean of a Beta(1, b)
    },
    # Shetty et al. (2016), equations 18-29.
    "shetty2016": {
        "mu_log_co": (0.0, 5.0),
        "mu_T": (40.0, 20.0),
        "mu_beta": (0.0, 3.0),
        "intercept": (0.0, 100.0),
        "slope": 4.0,  # scale of a half-normal
        # Upper ends of uniforms.
        "sigma_log_co": 2.0,
        "sigma_T": 50.0,
        "sigma_beta": 3.0,
    },
    # Kelly et al. (2012), with their flat priors made proper.
    "kelly2012": {
        **_MEANS,
        "mean_log_sigma_dust": (-1.0, 5.0),
        "scale_range": (0.01, 5.0),  # uniform in the logarithm
    },
}

SHAPE_PRIORS: dict[str, dict[str, Prior]] = {
    "mbb": {},
    "broken": {"mean_beta_change": (0.0, 0.7), "sd_beta_change": 0.5},
    "two-temperature": {"ln_cold_T": (math.log(12), 0.2), "ln_cold_ratio": (0.0, 1.0)},
    "opaque": {"ln_filling": (math.log(0.3), 1.5)},
}
# Widths of the contrasts between components: in ln weight, in their own widths, and in ln width.
MIXTURE_PRIORS: dict[str, Prior] = {
    "component_imbalance": 0.7,
    "component_separation": 1.0,
    "component_shape": 0.4,
}

# For pixels fitted alone, and the bounds of χ².
BOUNDS = {"log_s_ir": (-12.0, 6.0), "ln_T": (math.log(3), math.log(100)), "beta": (-1.0, 5.0)}
