"""Recursion and backtracking over trees that are deeper than Python's stack."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

#: A computation that yields the computations it needs and is sent their results.
Task = Generator[Any, Any, T]


def run(task: Task[T]) -> T:
    """Run nested tasks on a stack of our own, since trees are deeper than Python's."""
    stack, value = [task], None
    while True:
        try:
            stack.append(stack[-1].send(value))
            value = None
        except StopIteration as stop:
            stack.pop()
            value = stop.value
            if not stack:
                return stop.value


def every_choice(build: Callable[[Callable[[int], int]], T]) -> Iterator[T]:
    """Call `build` once for each way of answering its questions, all zeros first.

    It is handed a function that takes a number of options and returns the one to take.
    """
    choices: list[int] = []
    widths: list[int] = []

    def choose(width: int) -> int:
        if width == 1:
            return 0
        widths.append(width)
        return choices[len(widths) - 1] if len(widths) <= len(choices) else 0

    while True:
        widths.clear()
        yield build(choose)
        choices += [0] * (len(widths) - len(choices))
        while choices and choices[-1] + 1 >= widths[len(choices) - 1]:
            choices.pop()
        if not choices:
            return
        choices[-1] += 1
