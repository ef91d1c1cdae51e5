"""What the top of a Stan CSV file says: the run's configuration and the columns' names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bayestrouble.draws import DIVERGENT, Run

_SETTING = re.compile(r"(\w+) ?=(.*)")
_DEFAULT = "(Default)"
_OLD_NAMES = {"n_divergent__": DIVERGENT}
_RSTAN_KEYS = {"warmup": "num_warmup", "max_treedepth": "max_depth", "chain_id": "id", "adapt_delta": "delta"}
# Header key: cmdstanpy's name for it, and its default. The header marks a default only if it was not passed.
_TUNING = {
    "delta": ("adapt_delta", "0.8"),
    "max_depth": ("max_treedepth", "10"),
    "metric": ("metric", "diag_e"),
    "stepsize": ("step_size", "1"),
    "stepsize_jitter": ("step_size_jitter", "0"),
    "engaged": ("adapt_engaged", "true"),
    "init_buffer": ("adapt_init_phase", "75"),
    "window": ("adapt_metric_window", "25"),
    "term_buffer": ("adapt_step_size", "50"),
    "gamma": ("adapt_gamma", "0.05"),
    "kappa": ("adapt_kappa", "0.75"),
    "t0": ("adapt_t0", "10"),
}
_NOT_MCMC = {
    "optimize": "the optimiser's output, a point estimate",
    "pathfinder": "Pathfinder output, draws from an approximation",
    "variational": "variational (ADVI) output, draws from an approximation",
    "laplace": "Laplace output, draws from a normal approximation",
    "diagnose": "a test of gradients",
    "log_prob": "log densities at given points",
}


@dataclass
class Config:
    """The `key = value` comments above the columns' names. Of a repeated key, the first stands."""

    entries: dict[str, str] = field(default_factory=dict)
    section: str = ""

    def add(self, comment: str) -> None:
        if not (setting := _SETTING.fullmatch(comment)):
            self.section = comment
            return
        key = f"{self.section}_file" if setting[1] == "file" else _RSTAN_KEYS.get(setting[1], setting[1])
        self.entries.setdefault(key, setting[2].removesuffix(_DEFAULT).strip())

    def text(self, key: str) -> str | None:
        """A value, spelt the same whichever version wrote it."""
        value = self.entries.get(key)
        if key in ("engaged", "save_warmup"):
            return {"0": "false", "1": "true"}.get(value or "", value)
        if key in _TUNING and value and re.fullmatch(r"\d+\.\d+", value):
            return f"{float(value):.12g}"
        return value

    def count(self, key: str) -> int | None:
        value = self.entries.get(key, "")
        return int(value) if re.fullmatch(r"[0-9]{1,19}", value) else None

    @property
    def version(self) -> str | None:
        parts = [self.entries.get(f"stan_version_{part}", "") for part in ("major", "minor", "patch")]
        return ".".join(parts) if all(parts) else None

    @property
    def n_samples(self) -> int | None:
        if (iterations := self.count("iter")) is not None:  # RStan counts the warm-up in.
            return iterations - (self.count("num_warmup") or 0)
        return self.count("num_samples")

    def rows_for(self, iterations: int | None) -> int:
        return -(-(iterations or 0) // (self.count("thin") or 1))

    def run(self, columns: Sequence[str]) -> Run:
        algorithm = "NUTS" if "treedepth__" in columns else "static HMC" if "int_time__" in columns else "fixed_param"
        tuned = algorithm != "fixed_param"
        settings = {
            name: value for key, (name, usual) in _TUNING.items() if (value := self.text(key)) not in (None, usual)
        }
        return Run(
            sampler="RStan" if "sampler_t" in self.entries else "CmdStan" if self.entries else "Stan",
            version=self.version,
            algorithm=algorithm,
            n_warmup=self.count("num_warmup") if tuned else 0,
            thin=self.count("thin"),
            max_treedepth=self.count("max_depth") if algorithm == "NUTS" else None,
            settings={name: value for name, value in settings.items() if value and tuned},
            seed=self.count("seed"),
        )


def label_of(column: str) -> str:
    """`B.2.1` is `B[2,1]`, and `pairs.1:2.1` is `pairs[1].2[1]`, as cmdstanpy spells them."""
    if "[" in column:
        return column
    if ":" in column:
        return ".".join(map(label_of, column.split(":")))
    name, dot, index = column.partition(".")
    return f"{name}[{index.replace('.', ',')}]" if dot else _OLD_NAMES.get(name, name)


def not_mcmc(config: Config, columns: Sequence[str]) -> str | None:
    """What the file is instead, if it is the output of another of Stan's methods."""
    method = config.entries.get("method")
    if "lp_approx__" in columns:
        method = "pathfinder"
    elif "log_g__" in columns:
        method = "variational"
    elif "log_q__" in columns:
        method = "laplace"
    elif "converged__" in columns or (method is None and "lp__" in columns and "accept_stat__" not in columns):
        method = "optimize"
    return _NOT_MCMC.get(method or "")


def side_file(config: Config, columns: Sequence[str]) -> str | None:
    """What the file is instead, if it goes with a chain but is not one."""
    if config.entries.get("method") == "generate_quantities":
        return "the output of generate_quantities, which lacks the parameters and the sampler's statistics"
    names = [column for column in columns if not column.endswith("__")]
    third = len(names) // 3
    if third and names[third:] == [prefix + name for prefix in ("p_", "g_") for name in names[:third]]:
        return "a diagnostic file, which holds unconstrained values, momenta and gradients"
    return None
