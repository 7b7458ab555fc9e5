"""`verify`: computing published runs again."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reprobook.cli.common import warn_stale
from reprobook.errors import ReprobookError
from reprobook.progress import duration
from reprobook.terminal import Device, Jobs, Scheduler

if TYPE_CHECKING:
    from reprobook.catalog import Paper
    from reprobook.evidence import Claim
    from reprobook.runs import Experiment


def _replay(paper: "Paper", experiment: "Experiment", where: dict[str, Any]) -> bool:
    from reprobook.publishing import replay

    rows = replay.replay(paper, experiment, **where)
    published = paper.record.rows(experiment.name)
    untimed = (table.drop(columns=list(experiment.timings)) for table in (rows, published))
    difference = replay.mismatch(*untimed)
    if experiment.exact and not experiment.timings:
        difference = difference or replay.changed_claim(paper, experiment.name, rows, published)
    if not difference:
        typer.echo(f"{experiment.name}: the replay matches the published rows")
    elif experiment.exact:
        typer.echo(f"{experiment.name}: MISMATCH: {difference}")
    else:
        typer.echo(f"{experiment.name}: the replay differs, as training may between processors")
        typer.echo(f"The first difference: {difference}.")
    if not experiment.exact and not (spread := replay.against_spread(rows, published)).empty:
        typer.echo("Means over a run's rows; least and most are over the published runs.")
        typer.echo(spread.to_string(index=False, float_format=lambda x: f"{x:.4g}"))
    return not (difference and experiment.exact)


def _rerun(
    paper: "Paper",
    experiment: "Experiment",
    claims: list["Claim"],
    seed: int,
    where: dict[str, Any],
) -> None:
    rows = experiment.run("full", seed, **where)
    for claim in claims:
        typer.echo(f"{claim.id}: {claim.text}")
        for label, each in (("published", paper.record.rows(experiment.name)), ("new seeds", rows)):
            outcome = claim.judge(each)
            typer.echo(f"  {label}: {outcome.verdict}, {outcome.summary() or outcome.reason}")


def _renew(paper: "Paper", experiment: "Experiment") -> bool:
    from reprobook.publishing import replay

    if not paper.record.staleness(experiment.name):
        typer.echo(f"{experiment.name}: fresh")
        return True
    refusal = replay.renew(paper, experiment)
    typer.echo(f"{experiment.name}: {f'publish it again, as {refusal}' if refusal else 'renewed'}")
    return not refusal


def verify(
    target: Annotated[str, typer.Argument(metavar="SLUG[:CLAIM]")],
    seed: Annotated[int | None, typer.Option(min=1, help="Rerun it all on new seeds.")] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Clear staleness where quick rows have not changed.")
    ] = False,
    device: Device = "cpu",
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Replay one published seed of each arm, bypassing the store. Exact work must match."""
    from reprobook import catalog

    if renew and seed:
        raise ReprobookError("Give --renew or --seed, not both.")
    slug, _, claim_id = target.partition(":")
    paper = catalog.paper(slug)
    claims = [paper.claim(claim_id)] if claim_id else list(paper.claims.values())
    entries = paper.record.entries
    deciding = {
        claim.id: published[-1]
        for claim in claims
        if (published := [name for name in claim.experiments if name in entries])
    }
    names = list(dict.fromkeys(deciding.values())) if claim_id or seed else list(entries)
    if not names:
        raise ReprobookError(f"{target} has no published runs.")
    if not renew:
        warn_stale(slug, {name: why for name, why in paper.stale().items() if name in names})
        seconds = sum(
            sum(entries[name]["cpu_seconds"].values())
            / (1 if seed else len(entries[name]["seeds"]))
            for name in names
        )
        typer.echo(f"This took {duration(seconds)} on one core where it was published.")

    experiments, failed = paper.experiments(), []
    where = {"device": device, "jobs": jobs, "scheduler": scheduler}
    for name in names:
        if name not in experiments:
            raise ReprobookError(f"{slug}:{name} is published but no longer declared.")
        experiment = experiments[name]
        if seed:
            judged = [claim for claim in claims if deciding.get(claim.id) == name]
            _rerun(paper, experiment, judged, seed, where)
        elif not (_renew(paper, experiment) if renew else _replay(paper, experiment, where)):
            failed.append(name)
    if failed:
        raise ReprobookError(
            f"{'Still stale' if renew else 'Not reproduced'}: {', '.join(failed)}."
        )
