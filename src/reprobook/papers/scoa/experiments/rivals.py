"""The adapters that see clean pictures only, on the test sets of `generalisation`."""

from dataclasses import replace

from reprobook.runs import Experiment, Plan, Row

from .fitting import FULL, QUICK, Sizes
from .generalisation import ARMS, GENERALISATION, generalise
from .testing import Arm
from .views import INPUTS


def compete(config: Sizes, arm: Arm, seed: int, device: str) -> list[Row]:
    """The rows of `generalise`. An arm that two experiments have is computed once."""
    return generalise(config, arm, seed, device)


RIVALS = Experiment(
    name="rivals",
    function=compete,
    arms={name: ARMS[name] for name in ("lora", "fixed", "scoa", "fixed with views", "frozen")},
    quick=Plan(QUICK, arms=("lora", "fixed")),
    full=Plan(FULL, runs=10),
    # The work of the two arms that `generalisation` lacks.
    paper=replace(GENERALISATION.plan("paper"), work=7e18 / 5e10 / 51),
    inputs=INPUTS,
)
