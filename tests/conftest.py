import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tools import programs

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cmdstan():
    """CmdStan's folder. From here on this process and those that it starts can compile Stan programs."""
    variables = programs.cmdstan_variables()
    if variables is None:
        pytest.fail("There is no CmdStan. `python dev.py test` installs one.")
    os.environ.update(variables)
    return Path(variables["CMDSTAN"])


@pytest.fixture(scope="session")
def jags():
    """The JAGS executable."""
    return Path(programs.jags() or pytest.fail("There is no JAGS. `python dev.py test` installs it."))
