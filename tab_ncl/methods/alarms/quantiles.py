"""A backbone's quantile forecasts, joined to the smoother's."""

from typing import TYPE_CHECKING

import numpy as np
import xxhash

from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.smoother import Forecast, Rows

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

_DECILES_APART = 2.563  # from the first to the ninth, in deviations of a normal
_REMEMBERED = 20_000


class ModelForecasts:
    def __init__(self, encoder: "Encoder", given: Parameters) -> None:
        self.encoder, self.given = encoder, given
        self._known: dict[int, np.ndarray] = {}
        """By a digest of the context: a stream scores its waiting rows again and again."""

    def joined(self, forecast: Forecast, rows: Rows, in_training: np.ndarray, first_wanted: int) -> Forecast:
        """Only the last rows get the model's forecasts, which bounds the cost."""
        given, step, numbers = self.given, self.encoder.spec.context_step, np.arange(len(rows.values))
        # The model counts rows, so it cannot know that some are absent before this one.
        able = (numbers >= max(first_wanted, given.fewest_context, step)) & (np.diff(rows.times, prepend=np.inf) < 1.5)
        budget = np.where(in_training, given.forecasts, given.new_forecasts)
        chosen = np.flatnonzero(able & (len(numbers) - numbers <= budget))
        # A fault stands in the context as its forecast, so that it does not echo.
        sound = np.abs(rows.values - forecast.centre) <= given.fault * forecast.spread
        context = np.where(sound, rows.values, forecast.centre)
        longest = min(given.model_context, self.encoder.spec.max_context)
        lengths, (centre, spread) = np.minimum(chosen, longest) // step * step, map(np.copy, forecast[:2])
        for length in np.unique(lengths):
            ends = chosen[lengths == length]
            low, median, high = self._quantiles(context[ends[:, None] + np.arange(-length, 0)]).T
            centre[ends] += given.model_weight * (median - centre[ends])
            spread[ends] += given.model_weight * (np.abs(high - low) / _DECILES_APART - spread[ends])
            spread[ends] *= given.model_spread
        return forecast._replace(centre=centre, spread=spread)

    def _quantiles(self, windows: np.ndarray) -> np.ndarray:
        keys = [xxhash.xxh3_128_intdigest(window.tobytes()) for window in windows]
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        if new := [number for number, key in enumerate(keys) if key not in self._known]:
            self._known |= zip((keys[number] for number in new), self.encoder.quantiles(windows[new]), strict=True)
        return np.array([self._known[key] for key in keys])
