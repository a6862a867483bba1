"""A backbone's quantile forecasts, joined to the smoother's."""

from typing import TYPE_CHECKING

import numpy as np

from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.smoother import Forecast

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

_DECILES_APART = 2.563  # from the first to the ninth, in deviations of a normal


def with_backbone(
    encoder: "Encoder", forecast: Forecast, context: np.ndarray, wanted: np.ndarray, params: Parameters
) -> Forecast:
    """Return the smoother's forecast, averaged with the backbone's in the rows that are wanted.

    Args:
        encoder: The backbone.
        forecast: The smoother's forecast of T rows.
        context: The values up to the last of those rows, with each fault replaced by its forecast.
        wanted: (T,): the rows that the backbone should forecast.
        params: The alarms' parameters.
    """
    step = encoder.spec.context_step
    rows_before = len(context) - len(wanted) + np.arange(len(wanted))
    chosen = np.flatnonzero(wanted & (rows_before >= max(params.fewest_context, step)))
    longest = min(params.model_context, encoder.spec.max_context)
    lengths = np.minimum(rows_before[chosen], longest) // step * step

    centre = forecast.centre.copy()
    spread = forecast.spread.copy()
    for length in np.unique(lengths):
        rows = chosen[lengths == length]
        windows = context[rows_before[rows, None] + np.arange(-length, 0)]
        low, median, high = encoder.quantiles(windows).T
        centre[rows] += params.model_weight * (median - centre[rows])
        spread[rows] += params.model_weight * (np.abs(high - low) / _DECILES_APART - spread[rows])
    return forecast._replace(centre=centre, spread=spread)
