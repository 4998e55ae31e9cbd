"""Stock samplers to measure against. Each runs one chain on each of two cores."""

import time
from concurrent.futures import ThreadPoolExecutor

import arviz
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import gammaln
from numpyro.infer import NUTS, init_to_value

import dustgas_app as dg
from dustgas_app.physics.sed import LIGHT_SPEED

WARMUP, DRAWS = 500, 1000
POPULATION = (
    *("mu_log_co", "sigma_log_co", "mu_T", "sigma_T", "mu_beta", "sigma_beta"),
    *("rho_T_beta", "intercept", "slope"),
)


def shetty_inputs(data):
    """In the form that the Stan program takes."""
    flux, error = data.flux[data.mask].T, data.error[data.mask].T
    co, co_error = data.co[data.mask], data.co_error[data.mask]
    return {
        "N": len(co),
        "J": len(flux),
        "nu": np.array([LIGHT_SPEED / band.wavelength for band in data.bands]),
        "instrument": np.array([1 + (band.instrument == "SPIRE") for band in data.bands]),
        "cal_dex": np.log10([1.10, 1.08]),
        "flux": np.log10(flux),
        "flux_dex": np.log10(1 + error / flux),
        "co": np.log10(co),
        "co_dex": np.log10(1 + co_error / co),
    }


def tuned_shetty(d):
    """An expert's version: apparent log S_IR is the pixel's variable, and true CO is summed out."""
    draw = numpyro.sample
    mu_co, sd_co = draw("mu_log_co", dist.Normal(0, 5)), draw("sigma_log_co", dist.Uniform(0, 2))
    mu_T, sd_T = draw("mu_T", dist.Normal(40, 20)), draw("sigma_T", dist.Uniform(0, 50))
    mu_b, sd_b = draw("mu_beta", dist.Normal(0, 3)), draw("sigma_beta", dist.Uniform(0, 3))
    rho, slope = draw("rho_T_beta", dist.Uniform(-1, 1)), draw("slope", dist.HalfNormal(4))
    cal = draw("cal", dist.Normal(0, d["cal_dex"]))
    intercept = draw("intercept", dist.Normal(0, 100)) + cal.mean()
    with numpyro.plate("pixel", d["N"]):
        log_s = draw("log_s", dist.Normal(intercept + slope * mu_co, slope * sd_co))
        T = draw("T", dist.Normal(mu_T, sd_T))
        expected = mu_b + rho * sd_b / sd_T * (T - mu_T)
        s = 4 + draw("beta", dist.Normal(expected, sd_b * jnp.sqrt(1 - rho**2)))
        draw("co", dist.Normal((log_s - intercept) / slope, d["co_dex"]), obs=d["co"])
    zeta = 1 + sum(jnp.exp(-s * np.log(n)) for n in (2, 3, 4))
    zeta += jnp.exp((1 - s) * np.log(4.5)) / (s - 1)
    theta = 4.799243073e-11 * d["nu"][:, None]
    ln_flux = s * (np.log(theta) - jnp.log(T)) - jnp.log(jnp.exp(theta / T) - 1)
    ln_flux -= gammaln(s) + jnp.log(zeta) + np.log(d["nu"])[:, None]
    offset = (cal - cal.mean())[d["instrument"] - 1, None]
    draw(
        "flux",
        dist.Normal(log_s + 17 + ln_flux / np.log(10) + offset, d["flux_dex"]),
        obs=d["flux"],
    )


def least_ess(draws):
    return min(float(arviz.ess(np.asarray(values))) for values in draws) if len(draws) else np.nan


def run_nuts(model, start, keep, limit=np.inf, **options):
    """Seconds for the fixed run, without compiling, and the draws that `keep` picks.

    A run that passes `limit` seconds is abandoned, and gives no draws.
    """
    with jax.enable_x64(True):
        start = jax.tree.map(jnp.asarray, start)
        kernel = NUTS(model, init_strategy=init_to_value(values=start), **options)
        first = kernel.init(jax.random.PRNGKey(0), WARMUP)

        def step(state):
            state = kernel.sample(state, (), {})
            return state, jnp.stack(keep(kernel.postprocess_fn((), {})(state.z)))

        compiled = jax.jit(step).lower(first).compile()

    def chain(seed):
        with jax.enable_x64(True):
            state, draws = first._replace(rng_key=jax.random.PRNGKey(seed)), []
            while len(draws) < WARMUP + DRAWS and time.perf_counter() - begun < limit:
                state, draw = compiled(state)
                draws.append(np.asarray(draw))
            return draws

    begun = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        chains = list(pool.map(chain, [1, 2]))
    seconds, done = time.perf_counter() - begun, min(map(len, chains))
    if done < WARMUP + DRAWS:
        print(f"abandoned after {done} of {WARMUP + DRAWS} iterations")
        return seconds, []
    return seconds, np.transpose(chains, (2, 0, 1))[..., WARMUP:]


def shetty_start(data):
    chi2 = dg.fit_chi2(data, model="shetty2016", colour_correction=False)
    log_co = np.log10(data.co[data.mask])
    start = {"mu_log_co": log_co.mean(), "sigma_log_co": log_co.std(), "cal": np.zeros(2)}
    start |= {name: chi2.attrs[name] for name in POPULATION[2:]}
    return start | {"log_s": chi2["log_s_ir"].values, **{n: chi2[n].values for n in ("T", "beta")}}


def tuned_nuts(data):
    inputs = shetty_inputs(data)
    return run_nuts(
        lambda: tuned_shetty(inputs),
        shetty_start(data),
        lambda sites: [sites[name] for name in POPULATION],
        dense_mass=[(*POPULATION, "cal")],
    )


def stock_nuts(data, model, limit):
    """The package's own model, as `sampler="nuts"` runs it."""
    from dustgas_app.inference.chi2 import minimise
    from dustgas_app.inference.photometry import choose_photometry
    from dustgas_app.inference.problem import build_problem

    settings = dg.FitSettings(model=model)
    photometry = choose_photometry(data, settings)
    problem = build_problem(photometry, minimise(photometry), settings)
    return run_nuts(
        lambda: problem.model(jax.tree.map(jnp.asarray, problem.arrays)),
        problem.start | {"u": problem.start_pixels.T},
        lambda sites: [sites[f"record/{name}"] for name in POPULATION[2:7]],
        limit,
    )


def stan(data, program):
    """Needs cmdstanpy and CmdStan. It builds beside `program`, so pass a copy."""
    from cmdstanpy import CmdStanModel

    model, start = CmdStanModel(stan_file=program), shetty_start(data)
    start["log_co"] = (start.pop("log_s") - start["intercept"]) / start["slope"]
    begun = time.perf_counter()
    run = model.sample(
        shetty_inputs(data),
        chains=2,
        seed=1,
        inits=start,
        iter_warmup=WARMUP,
        iter_sampling=DRAWS,
        show_progress=False,
    )
    seconds = time.perf_counter() - begun
    return seconds, [run.stan_variable(name).reshape(2, -1) for name in POPULATION]
