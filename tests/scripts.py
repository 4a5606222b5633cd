"""Modules to save as TorchScript, in the forms that training frameworks export."""

import torch
from torch import Tensor, nn


class _Recurrent(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.memory = nn.LSTM(inputs, 7)
        self.actor = nn.Sequential(nn.Linear(7, 9), nn.ELU(), nn.Linear(9, outputs))
        self.requires_grad_(False)


class MemoryInside(_Recurrent):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)
        self.register_buffer("hidden_state", torch.zeros(1, 1, 7))
        self.register_buffer("cell_state", torch.zeros(1, 1, 7))

    def forward(self, x: Tensor) -> Tensor:
        out, (hidden, cell) = self.memory(x.unsqueeze(0), (self.hidden_state, self.cell_state))
        self.hidden_state[:], self.cell_state[:] = hidden, cell
        return self.actor(out.squeeze(0))

    @torch.jit.export
    def reset_memory(self):
        self.hidden_state[:], self.cell_state[:] = 0.0, 0.0


class MemoryOutside(_Recurrent):
    def forward(self, x: Tensor, state: tuple[Tensor, Tensor]):
        out, state = self.memory(x.unsqueeze(0), state)
        return self.actor(out.squeeze(0)), state


class WithValue(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.actor = nn.Linear(inputs, outputs)

    def forward(self, x: Tensor):
        return self.actor(x), x.sum(-1, keepdim=True)

    @torch.jit.export
    def bias(self) -> Tensor:
        return self.actor.bias
