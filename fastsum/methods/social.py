"""The CrowdExp and retweet scores of Zhuang et al., Eqs. 9 to 15."""

import math
from collections.abc import Callable

import numpy as np

from fastsum._util.arrays import Floats
from fastsum._util.errors import InputError

ETA = 0.9
PHI = 1.0
GAMMA = 0.4


def fill_with_median(values: Floats) -> Floats:
    missing = np.isnan(values)
    return np.where(missing, np.median(values[~missing]), values) if missing.any() else values


def _influence(counts: Floats) -> Floats:
    """F(x) = 1 - (1 + x)^(1 - α), with α = 1 + N / Σ ln(1 + x) fitted to the known counts."""
    logs = np.log1p(counts)
    missing = np.isnan(logs)
    scale = logs[~missing].mean()
    if missing.any():
        logs[missing] = np.log1p(np.median(counts[~missing]))
    influence: Floats = -np.expm1(logs / -scale)
    return influence


def crowd_expert_scores(followers: Floats, eta: float = ETA, phi: float = PHI) -> Floats:
    """-F ln F for the crowd, and ln(F + φ) for those with more followers than the share η of posts."""
    influence = _influence(followers)
    known = followers[~np.isnan(followers)]
    rank = max(1, math.ceil(eta * len(known))) - 1
    experts = fill_with_median(followers) > np.partition(known, rank)[rank]
    scores: Floats = -influence * np.log(influence, where=influence > 0, out=np.zeros_like(influence))
    scores[experts] = np.log(influence[experts] + phi)
    return scores


def retweet_scores(retweets: Floats, gamma: float = GAMMA) -> Floats:
    """|ln(F + γ)|, which is high for the least and the most retweeted posts."""
    scores: Floats = np.abs(np.log(_influence(retweets) + gamma))
    return scores


def social_weights(
    followers: Floats,
    retweets: Floats,
    note: Callable[[str], object],
    eta: float = ETA,
    phi: float = PHI,
    gamma: float = GAMMA,
) -> Floats:
    """Return u · re for each post. NaN stands for an unknown count, and takes the median's score."""
    if not (0 <= eta <= 1 and 1 <= phi < math.inf and 0 < gamma < math.inf):
        raise InputError(f"social scores need 0 <= eta <= 1, phi >= 1 and gamma > 0, not {eta}, {phi} and {gamma}")
    if len(followers) and np.isnan(followers).all() and np.isnan(retweets).all():
        raise InputError(
            "s-model and weights='social' need follower or retweet counts, and these posts have neither: "
            "name the columns with followers= and retweets= (--followers, --retweets), or use e-model"
        )
    weights = np.ones(len(followers))
    scorers: list[tuple[str, Floats, Callable[[], Floats]]] = [
        ("followers", followers, lambda: crowd_expert_scores(followers.clip(0), eta, phi)),
        ("retweets", retweets, lambda: retweet_scores(retweets.clip(0), gamma)),
    ]
    for name, counts, score in scorers:
        if (counts < 0).any():
            note(f"Posts whose {name} are below 0, and count as 0: {np.count_nonzero(counts < 0):,}.")
        if (counts > 0).any():
            weights *= score()
        else:
            note(f"No post has {name}, so that score is 1 for all.")
    return weights
