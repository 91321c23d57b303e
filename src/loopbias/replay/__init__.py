"""Replay a click log through a recommender that all users share, to find whether feedback narrows it."""

from loopbias.replay.experiment import run
from loopbias.replay.result import Replay, load
from loopbias.replay.settings import Settings
from loopbias.replay.world import check_method

__all__ = ["Replay", "Settings", "check_method", "load", "run"]
