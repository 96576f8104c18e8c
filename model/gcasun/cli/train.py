"""`gcasun train`, `finetune` and `ablate`, which need the `train` extra."""

import itertools
import time
from pathlib import Path
from typing import Annotated

import typer

from gcasun import Counter, OptionError
from gcasun.checkpoints.locate import locate_weights
from gcasun.cli.evaluate import read_and_tell, read_validation
from gcasun.cli.shared import INTERRUPTED, Device, Labels, Overwrite, Weights, check_free, messages
from gcasun.engines.devices import resolve_device, usable_cores

Sources = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Labelled images, and synthesis materials.")
]
Out = Annotated[Path, typer.Option(help="The checkpoint to write.")]
RecipeName = Annotated[str, typer.Option("--recipe", help="A recipe's name, or a TOML file.")]
Minutes = Annotated[
    float | None, typer.Option(min=0.01, help="Train this long, and not for the recipe's steps.")
]


def train(
    sources: Sources,
    out: Out,
    recipe: RecipeName = "tiny",
    weights: Annotated[
        str | None, typer.Option(help="Start from a file, 'bundled' or 'authors'.")
    ] = None,
    minutes: Minutes = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run that wrote --out.")
    ] = False,
    validation: Annotated[
        Path | None, typer.Option("--validate", help="Keep the weights that do best on this data.")
    ] = None,
    save_minutes: Annotated[float, typer.Option(min=0, help="The time between saves.")] = 5,
    labels: Labels = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Train a checkpoint. Ctrl-C saves the run, and --resume goes on exactly where it stopped."""
    from gcasun.checkpoints.format import load_checkpoint
    from gcasun.training.data import TrainingData
    from gcasun.training.fitting import Saving, fit, training_device, validate
    from gcasun.training.recipe import load_recipe
    from gcasun.training.run import Run

    _keep_to_usable_cores()
    check_free(out, overwrite or resume)
    plan = load_recipe(recipe)
    held_out = read_validation(validation, labels) if validation else []
    data = TrainingData.load(sources, labels or (), plan.sets)
    with training_device(device) as target:
        if resume:
            run = Run.resume(out, target, minutes)
        else:
            start = load_checkpoint(locate_weights(weights)) if weights else None
            run = Run.begin(plan, start, target, minutes)
            if start and held_out:
                scores, _ = validate(run, held_out)
                messages.print(f"Before training: validation MAE {scores.mae:.2f}")
                run.save_weights(out)
        if run.progress >= 1:
            messages.print("That run has ended. A larger --minutes lengthens it.")
        elif not fit(run, data, Saving(out, 60 * save_minutes, held_out)):
            messages.print("Stopped. Run the same command with --resume to go on.")
            raise typer.Exit(INTERRUPTED)


def finetune(
    data: Annotated[Path, typer.Argument(help="A folder of labelled images, or a label file.")],
    out: Out,
    weights: Weights = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="The time to take, in all.")] = 5,
    labels: Labels = None,
    recipe: RecipeName = "finetune",
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Teach a checkpoint your own objects, from a few labelled photos."""
    deadline = time.monotonic() + 60 * minutes
    from gcasun.training import finetuning
    from gcasun.training.recipe import load_recipe

    _keep_to_usable_cores()
    check_free(out, overwrite)
    images, held_out = finetuning.hold_out(read_and_tell(data, labels))
    messages.print(f"Learning from {len(images)} images, and checking on {len(held_out)} others.")
    outcome = finetuning.finetune(
        images,
        held_out,
        locate_weights(weights),
        out,
        load_recipe(recipe),
        device,
        deadline,
    )
    print("Held-out MAE: {:.2f} before, {:.2f} after.".format(*outcome.mae))
    before, after = outcome.mistakes
    print(f"Missed and false objects, per image: {before:.2f} before, {after:.2f} after.")
    if after < before:
        if not outcome.calibrated:
            print("Its counts have no range until you run gcasun calibrate on 20 further photos.")
        print(f"Serve it with: gcasun-serve --weights {out}")
    else:
        print(f"Nothing improved, so {out} holds the starting weights. Try more images or minutes.")
    raise typer.Exit(0 if outcome.finished else INTERRUPTED)


def ablate(
    sources: Sources,
    validation: Annotated[Path, typer.Option("--validate", help="The data to score on.")],
    out: Annotated[Path, typer.Option(help="A folder for the checkpoints.")],
    gates: Annotated[
        list[str] | None,
        typer.Option(
            help="A row: none, or names as in gcam+gafu. Repeat it.", show_default="all eight"
        ),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="For each row, and not the recipe's.")
    ] = None,
    minutes: Minutes = None,
    recipe: RecipeName = "tiny",
    labels: Labels = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """The paper's Table III: train and score combinations of the gates, on equal budgets."""
    import torch

    from gcasun.evaluation.predictions import predict
    from gcasun.evaluation.scores import Scores
    from gcasun.network.presets import Gates
    from gcasun.training.data import TrainingData
    from gcasun.training.fitting import Saving, fit
    from gcasun.training.recipe import load_recipe
    from gcasun.training.run import Run

    _keep_to_usable_cores()
    names = list(Gates.model_fields)
    every = [
        "+".join(some) or "none" for n in range(4) for some in itertools.combinations(names, n)
    ]
    rows = {row: out / f"{row}.safetensors" for row in gates or every}
    for row, file in rows.items():
        if row != "none" and not set(row.split("+")) <= set(names):
            raise OptionError(f"Unknown gates {row!r}. Choose from: {', '.join(every)}.")
        check_free(file, overwrite)
    base = load_recipe(recipe)
    held_out = read_validation(validation, labels)
    data = TrainingData.load(sources, labels or (), base.sets)
    lines = ["| Gates | Steps | MAE | RMSE | Median error |", "| --- | --- | --- | --- | --- |"]
    for row, file in rows.items():
        switches = Gates(**{name: name in row.split("+") for name in names})
        plan = base.model_copy(update={"gates": switches, "steps": steps or base.steps})
        run = Run.begin(plan, None, torch.device(resolve_device(device)), minutes)
        if not fit(run, data, Saving(file, float("inf"), resumable=False)):
            raise typer.Exit(INTERRUPTED)
        scores = Scores.of(predict(Counter.load(file, device=device).pipeline, held_out))
        lines.append(
            f"| {row} | {run.learner.position.steps} | {scores.mae:.2f} | {scores.rmse:.2f} "
            f"| {scores.median_relative_error:.1%} |"
        )
        messages.print(lines[-1])
    print("\n".join(lines))


def _keep_to_usable_cores() -> None:
    """torch starts a thread for each of the host's cores, whatever a container's quota."""
    import torch

    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
