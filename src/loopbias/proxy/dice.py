"""Random numbers that a compiled step can draw without a function call."""

import numpy as np
from numpy.typing import NDArray

from loopbias.compiled import kernel_step

Dice = NDArray[np.uint64]


def dice_from(rng: np.random.Generator) -> Dice:
    """Return the state of a new stream for `roll`, seeded by `rng`."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@kernel_step
def roll(dice: Dice) -> float:
    """Return a uniform number in [0, 1), by SplitMix64 (Steele, Lea and Flood, 2014).

    A step draws up to 3ℓ numbers, and a NumPy generator cannot be inlined.
    """
    bits = dice[0] = dice[0] + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53
