"""Reading ratings, click logs and item tables in the forms that people have them."""

from loopbias.ratings.dataset import Ratings
from loopbias.ratings.reading import read_log, read_ratings

__all__ = ["Ratings", "read_log", "read_ratings"]
