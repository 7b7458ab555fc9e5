"""SCoA with one part changed, at SCoA's rate, on the test sets of `generalisation`."""

from dataclasses import replace

from reprobook.runs import Experiment, Plan, Row

from ..corruptions import CLEAN
from .fitting import FULL, QUICK, Sizes
from .generalisation import ARMS, GENERALISATION, TUNED, generalise
from .testing import Arm
from .views import INPUTS, WHOLE


def ablate(config: Sizes, arm: Arm, seed: int, device: str) -> list[Row]:
    """The rows of `generalise`. An arm that two experiments have is computed once."""
    return generalise(config, arm, seed, device)


ABLATIONS = Experiment(
    name="ablations",
    function=ablate,
    arms={
        "whole memory": Arm(replace(TUNED["scoa"], kinds=(CLEAN, WHOLE))),
        "no refinement": Arm(replace(TUNED["scoa"], refine=False)),
    }
    | {name: ARMS[name] for name in ("scoa", "fixed with views", "fixed", "frozen")},
    quick=Plan(QUICK, arms=("scoa", "no refinement")),
    full=Plan(FULL, runs=10),
    # The work of the two arms that `generalisation` and `rivals` lack.
    paper=replace(GENERALISATION.plan("paper"), work=1e19 / 5e10 / 120),
    inputs=INPUTS,
)
