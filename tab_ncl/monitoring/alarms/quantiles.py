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
    """Average the forecast with the backbone's.

    `context` ends with the forecast's rows, and has each fault replaced. Only the `wanted` rows are changed.
    """
    step = encoder.spec.context_step
    earlier = len(context) - len(wanted)
    chosen = np.flatnonzero(wanted & (earlier + np.arange(len(wanted)) >= max(params.fewest_context, step)))
    lengths = np.minimum(earlier + chosen, min(params.model_context, encoder.spec.max_context)) // step * step
    centre, spread = map(np.copy, forecast[:2])
    for length in np.unique(lengths):
        rows = chosen[lengths == length]
        low, median, high = encoder.quantiles(context[earlier + rows[:, None] + np.arange(-length, 0)]).T
        centre[rows] += params.model_weight * (median - centre[rows])
        spread[rows] += params.model_weight * (np.abs(high - low) / _DECILES_APART - spread[rows])
    return forecast._replace(centre=centre, spread=spread)
