"""Names and colours that the chapters on Smith et al. share."""

from loopbias.report.style import PALETTE

FEATURE_NAMES = {"gamma": "Imitation γ", "eta": "Jumping η", "rho": "Privilege ρ", "nu": "Noise ν"}
FEATURE_COLOURS = {
    "gamma": PALETTE["blue"],
    "eta": PALETTE["green"],
    "rho": PALETTE["red"],
    "nu": PALETTE["grey"],
}
READING_NAMES = {"text": "As printed", "unit_features": "Unit features"}
OPENINGS = {"text": "As printed", "unit_features": "With unit features"}
