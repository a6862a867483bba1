"""Faults that show only in several channels together, and faults of channels that are only on or off."""

from collections.abc import Iterator

import numpy as np

from tab_ncl.detectors.rows import Reach, Rows, widest
from tab_ncl.methods.ensemble.channels import Roles
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.terms.base import ChannelsTerm
from tab_ncl.methods.ensemble.terms.search import WindowDistance
from tab_ncl.signal.descriptors import rms
from tab_ncl.signal.neighbours import Space
from tab_ncl.signal.relations import MISFIT_ROWS, Regression


def _table(rows: Rows, channels: np.ndarray, dtype: type) -> np.ndarray:
    return np.column_stack([rows.channel(channel).astype(dtype) for channel in channels])


def _informativeness(roles: Roles) -> float:
    """Return, from 0 to 1, how much the channels say about each other: little for two, and much for many."""
    return 1 - 2 / len(roles.related)


class Relations(ChannelsTerm):
    """For a channel that is out of step with what the others predict for it. It needs three related channels."""

    name = "relations"
    weight = 0.6
    clear_misfit = 3  # the z-score beyond which a busy switch is out of step with the sensors
    reach = Reach(MISFIT_ROWS // 2, MISFIT_ROWS // 2)

    def __init__(self, train: Rows, roles: Roles) -> None:
        self.roles = roles
        self.regression = Regression.fit(_table(train, roles.related, np.float64))

    def add_to(self, evidence: TermSum, rows: Rows) -> None:
        related = self.roles.related
        scale = evidence.scale
        weight = self.weight * _informativeness(self.roles)
        total = np.zeros(len(rows))
        highest = np.full(len(rows), -np.inf)
        worst_switch = np.zeros(len(rows))
        for channel, raw in zip(related, self.regression.misfits(_table(rows, related, np.float32)), strict=True):
            misfit = scale.term(raw)
            total += misfit
            highest = np.maximum(highest, misfit)
            evidence.attribute(channel, weight * misfit)
            if channel in self.roles.busy:  # it has no windows of its own, so only a clear misfit shows its faults
                clear = np.maximum(misfit - self.clear_misfit, 0)
                worst_switch = np.maximum(worst_switch, clear)
                evidence.attribute(channel, clear)
        evidence.add(self.name, weight * (scale.term(total / len(related)) + scale.term(highest)) + worst_switch)


class _JointAmplitude(WindowDistance):
    """Describes windows (B, channels, L) by the amplitudes of all their channels."""

    smallest_unit = 0.02  # so that a sensor that stood still does not drown the others
    most_columns = 96  # more are projected, which keeps the cost linear in the channels

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        mean = windows.mean(2)
        steps = np.abs(np.diff(windows)).mean(2)
        return np.hstack([mean, rms(windows - mean[..., None]), windows.min(2), windows.max(2), steps])

    def space_of(self, descriptions: np.ndarray) -> Space:
        centre = np.quantile(descriptions, 0.5, 0, method="lower")
        units = np.abs(descriptions - centre).mean(0) + descriptions.std(0, ddof=1) / 2 + self.smallest_unit
        if len(units) <= self.most_columns:
            return centre, np.diag(1 / units)
        # A fixed random projection keeps distances.
        directions = np.random.RandomState(0).randn(len(units), self.most_columns) / self.most_columns**0.5
        return centre, directions / units[:, None]


class Joint(ChannelsTerm):
    """For a combination of amplitudes that training never had, though each is usual. It needs three channels."""

    name = "joint"
    weight = 0.7
    lengths = (16, 64)

    def __init__(self, train: Rows, roles: Roles, reference: int) -> None:
        self.roles = roles
        table = _table(train, roles.related, np.float32)
        self.by_length = [_JointAmplitude((length,), reference, share=0.5).fit(table) for length in self.lengths]
        self.reach = widest(fitted.reach for fitted in self.by_length)

    def add_to(self, evidence: TermSum, rows: Rows) -> None:
        table = _table(rows, self.roles.related, np.float32)
        for fitted in self.by_length:
            scores = evidence.scale.term(fitted.score(table, rows.train_start))
            evidence.add(self.name, self.weight * _informativeness(self.roles) * scores)


class Switches(ChannelsTerm):
    """For a 0/1 channel that is on for longer or shorter, or flips more or less often, than it ever did in training.

    It is silent while each switch keeps to its ranges in training. A switch that is stuck is flagged whatever the
    threshold, since this term has too little weight to reach one.
    """

    name = "switches"
    lengths = (16, 64, 256)
    slack = 0.25  # added to a range in training, which may have been nil
    flagged_length = 64
    flagged_excess = 0.5  # of the two shares together, at that length; a command that comes more often stays under
    reach = Reach(lengths[-1] // 2 + 1, lengths[-1] // 2 + 1)

    def __init__(self, train: Rows, roles: Roles) -> None:
        self.off: dict[int, float] = {}
        self.ranges: dict[int, list[tuple[float, float]]] = {}
        for channel in roles.switches:
            x = train.values[:, channel]
            self.off[channel] = np.sort(x)[len(x) // 2]  # its commoner value
            self.ranges[channel] = []
            for _, shares in self._activity(x, channel):
                # At a length that the training part is too short for, any share is normal.
                self.ranges[channel].append((shares.min(), shares.max()) if len(shares) else (0, 1))

    def add_to(self, evidence: TermSum, rows: Rows) -> None:
        total = np.zeros(len(rows))
        for channel, ranges in self.ranges.items():
            own = np.zeros(len(rows))
            excess = np.zeros(len(rows))
            activity = self._activity(rows.values[:, channel], channel)
            for (length, shares), (low, high) in zip(activity, ranges, strict=True):
                beyond = np.maximum(np.maximum(shares - high, low - shares), 0)
                middle_rows = slice(length // 2, length // 2 + len(beyond))  # of the windows
                own[middle_rows] += beyond / (high - low + self.slack)
                if length == self.flagged_length:
                    excess[middle_rows] += beyond
            evidence.forced_flags |= excess > self.flagged_excess
            evidence.attribute(channel, own)
            total += own
        evidence.add(self.name, evidence.scale.switches(total))

    def _activity(self, x: np.ndarray, channel: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each length, with the share of every whole window's rows that are on; then the same for flips."""
        is_on = x != self.off[channel]
        for marks in (is_on[1:], is_on[1:] != is_on[:-1]):
            totals = np.append(0, marks.cumsum())
            for length in self.lengths:
                yield length, (totals[length:] - totals[:-length]) / length


def channels_terms(train: Rows, roles: Roles, reference: int, without: str) -> list[ChannelsTerm]:
    """Fit the terms of several channels that suit a series with these roles."""
    terms: list[ChannelsTerm] = []
    if len(roles.sensors) > 1 and len(roles.related) > 2:
        terms += [Relations(train, roles), Joint(train, roles, reference)]
    if len(roles.switches):
        terms.append(Switches(train, roles))
    return [term for term in terms if term.name != without]
