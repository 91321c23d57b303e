"""Which liked items end up hidden, and what they have in common."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from loopbias.audit.tables import POOLED, label
from loopbias.audit.users import User
from loopbias.ratings import Ratings
from loopbias.ratings.dataset import told_apart
from loopbias.support.arrays import Floats

MIN_TIMES_HELD_OUT = 3
MIN_USERS_WHO_LIKED = 5
MIN_ITEMS_WITH_TRAIT = 5
_SHARES = ["hidden_before", "hidden_after", "hidden_control"]


def liked_items(users: Sequence[User], tallies: Sequence[Floats]) -> pd.DataFrame:
    """Return a row for each user's liked, held-out item, with the percentage of runs that hid it."""
    tally = np.concatenate(tallies)
    kept = (np.concatenate([user.labels for user in users]) == 1) & (tally[:, 0] > 0)
    return pd.DataFrame(
        {
            "user": np.repeat(np.arange(len(users)), [len(user.labels) for user in users])[kept],
            "item": np.concatenate([user.items for user in users])[kept],
            "rating": np.concatenate([user.ratings for user in users])[kept],
            "times_held_out": tally[kept, 0].astype(int),
            **dict(zip(_SHARES, (100 * tally[kept, 1:] / tally[kept, :1]).T, strict=True)),
        }
    )


def hidden_items(
    liked: pd.DataFrame, users: Sequence[User], skilled: np.ndarray, data: Ratings
) -> pd.DataFrame:
    """Return the items that filtering hid in most runs, and more often than random selection did.

    Pooled rows come first, then each user with skill of their own; in each, the most harm is at the top.
    """
    means = {name: (name, "mean") for name in ["rating", *_SHARES]}
    pooled = liked.groupby("item", as_index=False).agg(
        users=("user", "size"), times_held_out=("times_held_out", "sum"), **means
    )
    own = liked[skilled[liked.user] & (liked.times_held_out >= MIN_TIMES_HELD_OUT)]
    rows = pd.concat([pooled[pooled.users >= MIN_USERS_WHO_LIKED].assign(user=-1), own.assign(users=1)])
    rows = rows.assign(lost=(rows.users * (rows.hidden_after - rows.hidden_control)).round(6))
    rows = rows[(rows.hidden_after > 50) & (rows.lost > 0)]
    rows = rows.sort_values(["user", "lost", "rating", "item"], ascending=[True, False, False, True])
    named = rows.assign(
        user=pd.Index([*map(label, users), POOLED])[rows.user],
        item=data.titles.index[rows.item],
        title=told_apart(data.titles, data.titles.index).array[rows.item.to_numpy()],
    )
    columns = ["user", "item", "title", "rating", "users", "times_held_out", *_SHARES]
    return named[columns].reset_index(drop=True)


def traits(liked: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """Return how often liked items with each tag, or a low or high number, are hidden; the most first."""
    rows = []
    for name, column in features.items():
        values = pd.Series(column.to_numpy()[liked.item], liked.index)
        if values.dropna().isin([0, 1]).all():
            groups = {name: values == 1}
        else:
            low, high = values.quantile([1 / 3, 2 / 3], interpolation="nearest")
            groups = {f"{name} up to {low:g}": values <= low, f"{name} from {high:g}": values >= high}
        # A trait of very few items would top the list by luck.
        least = max(MIN_ITEMS_WITH_TRAIT, len(liked) / 50)
        rows += [
            [trait, has.sum(), *liked.loc[has, _SHARES].mean(), liked.hidden_after[~has].mean()]
            for trait, has in groups.items()
            if least <= has.sum() <= len(liked) - least
        ]
    table = pd.DataFrame(rows, columns=["trait", "likes", *_SHARES, "hidden_without"])
    return table.sort_values("hidden_after", ascending=False, kind="stable", ignore_index=True)
