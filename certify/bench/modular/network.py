"""The released graph network, in NumPy."""

from __future__ import annotations

import pickle
from pathlib import Path

import numpy as np
import torch

from certify.errors import FileError
from certify.spatial import Array

LIMBS = {"l": "Leg", "w": "Wheel"}
_ROUNDS = 2


def _relu(x: Array) -> Array:
    return np.maximum(x, 0)


class Network:
    """A star: the chassis, and a limb at each port that is not empty."""

    def __init__(self, path: Path) -> None:
        try:
            nodes = torch.load(path, "cpu", weights_only=True)["gnn_state_dict"]
            self.weights = {
                node: {name: value.float().numpy() for name, value in nodes[node].items()}
                for node in ("Chassis", *LIMBS.values())
            }
        except (
            pickle.UnpicklingError,
            RuntimeError,
            LookupError,
            TypeError,
            AttributeError,
            EOFError,
        ) as error:
            raise FileError(path, "not a checkpoint of the modular graph policy.") from error

    def _layer(self, node: str, name: str, x: Array) -> Array:
        return (
            self.weights[node][f"{name}.weight"] @ x.astype(np.float32)
            + self.weights[node][f"{name}.bias"]
        )

    def _message(self, node: str, port: int, state: Array) -> Array:
        hidden = _relu(self._layer(node, f"message_out_linear1_list.{port}", state))
        return self._layer(node, f"message_out_linear2_list.{port}", hidden)

    def _update(self, node: str, state: Array, messages: Array, memory: Array) -> Array:
        """The next state. `memory` holds the LSTM's output and cell, and is updated in place."""
        gates = self._layer(node, "update_lstm.x2h", np.concatenate([state, messages]))
        entry, forget, candidate, output = (
            gates + self._layer(node, "update_lstm.h2h", memory[0])
        ).reshape(4, -1)
        entry, forget, output = (0.5 + 0.5 * np.tanh(gate / 2) for gate in (entry, forget, output))
        memory[1] = forget * memory[1] + entry * np.tanh(candidate)
        memory[0] = output * np.tanh(memory[1])
        hidden = _relu(self._layer(node, "update_linear", memory[0]))
        return self._layer(
            node, "update_linear3", _relu(self._layer(node, "update_linear2", hidden))
        )

    def act(self, design: str, inputs: list[Array]) -> Array:
        """One number per moving joint, from the chassis's input and then each limb's."""
        ports = [port for port, letter in enumerate(design) if letter in LIMBS]
        nodes = ["Chassis", *(LIMBS[design[port]] for port in ports)]
        states = [
            _relu(self._layer(node, "input_linear", x))
            for node, x in zip(nodes, inputs, strict=True)
        ]
        memories = np.zeros(
            (len(nodes), 2, self.weights["Chassis"]["update_lstm.h2h.weight"].shape[1])
        )
        for _ in range(_ROUNDS):
            outward = [self._message("Chassis", port, states[0]) for port in ports]
            inward = np.zeros((len(design), len(outward[0])))
            inward[ports] = [
                self._message(node, 0, state)
                for node, state in zip(nodes[1:], states[1:], strict=True)
            ]
            states = list(map(self._update, nodes, states, [inward.ravel(), *outward], memories))
        outputs = [
            self._layer(node, "output_mean", state)
            for node, state in zip(nodes[1:], states[1:], strict=True)
        ]
        return np.concatenate([output[: len(output) // 2] for output in outputs])
