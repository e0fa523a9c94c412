"""Fits the network of the example 'charge' to a simulated cell, and exports it.

    python3 fit.py charge.onnx

It needs PyTorch, and a few minutes. The cell is a textbook model with made-up values, and no real cell was measured.
For yours, replace simulate() with your recordings.
"""

import sys

import torch
from torch import Tensor, nn

PERIOD = 0.1  # s
CAPACITY = 50 * 3600  # A s
HIDDEN = 32


def rest_voltage(charge: Tensor) -> Tensor:
    """Of a cell that is 0 to 1 full."""
    return 3.45 + 0.5 * charge + 0.25 * charge**3 - 0.3 * torch.exp(-12 * charge)


def simulate(cells: int, steps: int) -> tuple[Tensor, Tensor]:
    """Returns volts, amps and celsius as [step, cell, 3], and percent as [step, cell]. A discharge is positive.

    Each cell starts at rest. It has a resistance and a slow polarisation, which both grow in the cold.
    """
    charge = 0.05 + 0.9 * torch.rand(cells)
    celsius = 45 * torch.rand(cells)
    cold = torch.exp(0.025 * (25 - celsius))
    amps = torch.zeros(cells)
    polarisation = torch.zeros(cells)
    seen, truth = [], []
    for _ in range(steps):
        wanted = (200 * torch.rand(cells) - 60) * (torch.rand(cells) < 0.75)
        amps = torch.where(torch.rand(cells) < 0.015, wanted, amps)
        polarisation += (0.0008 * cold * amps - polarisation) * PERIOD / 4
        charge = charge - amps * PERIOD / CAPACITY
        volts = rest_voltage(charge) - 0.001 * cold * amps - polarisation + 0.001 * torch.randn(cells)
        seen.append(torch.stack([volts, amps + 0.2 * torch.randn(cells), celsius], dim=1))
        truth.append(100 * charge)
    return torch.stack(seen), torch.stack(truth)


class Estimator(nn.Module):
    """Each cell is one of a batch, with a state of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.memory = nn.LSTM(3, HIDDEN)
        self.head = nn.Linear(HIDDEN, 1)

    def over_time(self, seen: Tensor, state: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Tensor, Tensor]:
        scaled = (seen - torch.tensor([3.7, 30.0, 22.0])) * torch.tensor([4.0, 1 / 60, 1 / 15])
        hidden, (h, c) = self.memory(scaled, state)
        return self.head(hidden)[..., 0] * 50 + 50, h, c

    def forward(self, volts: Tensor, amps: Tensor, celsius: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, ...]:
        """One sample, as the system runs it."""
        seen = torch.stack([volts, amps.expand_as(volts), celsius.expand_as(volts)], dim=1)
        percent, h, c = self.over_time(seen[None], (h, c))
        return percent[0], h, c


def fit(rounds: int = 800, pieces: int = 6) -> Estimator:
    """The state goes on from piece to piece of a drive, so that it learns to last."""
    network = Estimator()
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=rounds * pieces)
    for _ in range(rounds):
        seen, truth = simulate(32, 100 * pieces)
        state = None
        for piece, wanted in zip(seen.chunk(pieces), truth.chunk(pieces), strict=True):
            percent, h, c = network.over_time(piece, state)
            state = (h.detach(), c.detach())
            optimiser.zero_grad()
            nn.functional.mse_loss(percent, wanted).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 10)
            optimiser.step()
            schedule.step()
    return network.eval()


def main(path: str) -> None:
    torch.manual_seed(1)
    network = fit()
    seen, truth = simulate(200, 3000)
    inside = truth.min(dim=0).values > 0
    error = (network.over_time(seen, None)[0] - truth)[20:, inside]
    rms, largest = error.square().mean().sqrt(), error.abs().max()
    print(f"on new drives of 5 min, after 2 s: {rms:.2f} % rms, {largest:.2f} % at most")
    state = torch.zeros(1, 2, HIDDEN)
    torch.onnx.export(
        network,
        (torch.zeros(2), torch.zeros(1), torch.zeros(1), state, state.clone()),
        path,
        input_names=["volts", "amps", "celsius", "h", "c"],
        output_names=["percent", "h_next", "c_next"],
        dynamic_axes={"volts": {0: "cells"}, "h": {1: "cells"}, "c": {1: "cells"}},
        opset_version=17,
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
