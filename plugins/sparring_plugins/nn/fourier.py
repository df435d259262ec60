"""Ways to mix positions with a Fourier transform. None has a weight."""

import math
from abc import abstractmethod
from typing import Literal

import torch
from torch import Tensor, nn

Axes = Literal["sequence", "both"]
LONGEST_BY_MATRIX = 256
"""Up to this length, a causal transform is quicker as a matrix product than through FFTs."""


class Fourier(nn.Module):
    """FNet's layer: the real part of the transform. Every position sees all others."""

    def __init__(self, axes: Axes, orthonormal: bool = False) -> None:
        super().__init__()
        self.norm = "ortho" if orthonormal else None
        self.dimensions = (1,) if axes == "sequence" else (1, 2)

    def forward(self, x: Tensor) -> Tensor:
        mixed: Tensor = torch.fft.fftn(x, dim=self.dimensions, norm=self.norm).real
        return mixed


class CausalMixer(nn.Module):
    """Mixes [texts, positions, width] so that no position depends on a later one."""

    @abstractmethod
    def advance(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """The output for one more position, [texts, width], and the state to give with the next."""


def _convolve(x: Tensor, kernel: Tensor) -> Tensor:
    """Causal convolution along the last axis. The zeros that double it stop it wrapping round."""
    length = x.shape[-1]
    forth, back = (
        (torch.fft.fft, torch.fft.ifft) if x.is_complex() else (torch.fft.rfft, torch.fft.irfft)
    )
    result: Tensor = back(forth(x, 2 * length) * forth(kernel[..., :length], 2 * length))
    return result[..., :length]


class TriangularFourier(CausalMixer):
    """The lower triangle of the DFT matrix of a fixed size: y[k] = sum over n <= k of
    cos(2 pi k n / size) x[n], divided by the square root of the number of terms."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def _rows(self, rows: Tensor, length: int) -> Tensor:
        columns = torch.arange(length, device=rows.device)
        angles = (rows[:, None] * columns % self.size) * (2 * math.pi / self.size)
        return angles.cos() * (columns <= rows[:, None]) / (rows[:, None] + 1).sqrt()

    def forward(self, x: Tensor) -> Tensor:
        positions = torch.arange(x.shape[1], device=x.device)
        if len(positions) <= LONGEST_BY_MATRIX:
            return self._rows(positions, len(positions)) @ x
        # 2kn = k^2 + n^2 - (k - n)^2 turns the triangle into a causal convolution of chirps.
        chirp = torch.exp(-1j * math.pi / self.size * (positions**2 % (2 * self.size)))
        mixed = chirp * _convolve(x.transpose(1, 2) * chirp, chirp.conj())
        return (mixed.real / (positions + 1).sqrt()).transpose(1, 2)

    def advance(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        state = x[:, None] if state is None else torch.cat([state, x[:, None]], 1)
        last = torch.arange(state.shape[1], device=x.device)[-1:]
        return (self._rows(last, state.shape[1]) @ state)[:, 0], state


class SlidingFourier(CausalMixer):
    """A short-time transform of the past. Each channel has one frequency w and one window r:
    y[k] = sum over j >= 1 of r^(j - 1) cos(w (j - 1)) x[k - j], scaled to about unit gain.

    Unlike the triangle's, its weights depend on distance alone, as much of language does.
    """

    poles: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        channels = torch.arange(width)
        windows = torch.tensor([0.0, 0.5, 0.75, 0.95])[channels % 4]
        frequencies = (channels // 4 % 8) * (math.pi / 7) * (windows < 0.9)
        self.register_buffer("poles", torch.polar(windows, frequencies), persistent=False)

    def _gain(self) -> Tensor:
        return (1 - self.poles.abs() ** 2).sqrt()

    def forward(self, x: Tensor) -> Tensor:
        lags = torch.arange(x.shape[1] - 1, device=x.device)
        poles = self.poles[:, None]
        kernel = poles.abs() ** lags * (poles.angle() * lags).cos() * self._gain()[:, None]
        kernel = nn.functional.pad(kernel, (1, 0))
        return _convolve(x.transpose(1, 2), kernel).transpose(1, 2)

    def advance(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        state = torch.zeros_like(x, dtype=self.poles.dtype) if state is None else state
        return state.real * self._gain(), state * self.poles + x
