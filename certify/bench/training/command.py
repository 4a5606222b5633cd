"""What `certify train` does with its options."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from certify import files
from certify.bench import figures
from certify.bench.training import ppo
from certify.bench.training.hardware import Hardware
from certify.bench.training.recipe import preset as recipe_of
from certify.bench.training.teacher import Teacher
from certify.bench.unimal import policy
from certify.bench.unimal.networks import ActorCritic, Shape
from certify.bench.unimal.policy import Weights
from certify.bench.unimal.robots import splits, walker
from certify.errors import CertifyError
from certify.files import Json
from certify.workers import Progress

_OF_SHAPE = ("mlp", "bias", "frame", "dropout")


def train(
    advance: Progress,
    family: str,
    robots: Path,
    out: Path,
    preset: str,
    conventions: str,
    seed: int,
    limit: int | None,
    start_from: str | None,
    teacher: str | None,
    jobs: int | None,
    threads: int | None,
    device: str | None,
    **overrides: Any,
) -> Json:
    hardware = Hardware.of(preset, jobs, threads, device)
    given = {name: value for name, value in overrides.items() if value is not None}
    of_shape = {name: given.pop(name) for name in _OF_SHAPE if name in given}
    recipe = recipe_of(preset, family)
    recipe = replace(recipe, shape=replace(recipe.shape, **of_shape), **given)
    _refuse_what_the_family_lacks(recipe.shape, conventions, teacher)
    paths = splits(robots)[0][:limit]
    if not paths:
        raise CertifyError(f"There are no robots in {robots}.")
    start = _start(start_from, recipe.shape) if start_from else None
    walkers = {path.stem: walker(path, conventions == "canonical") for path in paths}
    taught_by = _teacher(teacher, paths) if teacher else None
    trained = ppo.train(
        walkers, recipe, conventions, seed, out, start, advance, taught_by, hardware
    )
    about = trained.about
    files.write_atomically(
        out / "curve.png", figures.png(figures.learning({family: about["curve"]}))
    )
    return {"policy": str(out / ppo.RESULT), **about}


def _refuse_what_the_family_lacks(shape: Shape, conventions: str, teacher: str | None) -> None:
    if shape.family == "invariant" and (conventions != "fixed" or teacher):
        raise CertifyError("The invariant policy takes neither --conventions nor --teacher.")
    if shape.family != "invariant" and shape.frame != "world":
        raise CertifyError("Only the invariant policy takes --frame.")
    if shape.family == "modumorph" and (shape.mlp or shape.bias):
        raise CertifyError("ModuMorph takes neither --mlp nor --bias.")


def _start(name: str, shape: Shape) -> Weights:
    """A policy to continue. Dropout has no weights, so it follows the new recipe."""
    weights = policy.load(policy.locate(name))
    if replace(weights.network.shape, dropout=shape.dropout) != shape:
        raise CertifyError(f"{name} is not of this family and preset.")
    network = ActorCritic(shape)
    network.load_state_dict(weights.network.state_dict())
    return replace(weights, network=network)


def _teacher(name: str, paths: list[Path]) -> Teacher:
    weights = policy.load(policy.locate(name))
    if weights.invariant:
        raise CertifyError(f"{name} cannot teach: choose a MetaMorph or ModuMorph policy.")
    return Teacher(weights, [walker(path, weights.canonical)[1] for path in paths])
