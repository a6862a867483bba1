"""The entry points' targets. They are apart from the adapters so that listing them imports no model library."""

from tab_ncl.backbones import BackboneSpec

_REAL = "real weights"

CHRONOS = BackboneSpec(
    name="Chronos",
    load="tab_ncl_plugins.chronos_bolt:ChronosBolt",
    checkpoint="amazon/chronos-bolt-tiny",
    licence="Apache-2.0",
    context_step=16,
    max_horizon=64,
    taps=("encoder", "decoder"),
    requires=("chronos",),
    install="pip install chronos-forecasting",
    bfloat16=True,
    verified=_REAL,
)

TTM = BackboneSpec(
    name="TTM",
    load="tab_ncl_plugins.ttm:TinyTimeMixer",
    checkpoint="ibm-granite/granite-timeseries-ttm-r2",
    licence="Apache-2.0",
    context=512,
    max_context=512,
    max_horizon=96,
    taps=("encoder", "decoder"),
    requires=("tsfm_public",),
    install='pip install "tab-ncl[ttm]"',
    bfloat16=True,
    verified=_REAL,
)

TSPULSE = BackboneSpec(
    name="TSPulse",
    load="tab_ncl_plugins.tspulse:TSPulse",
    task="both",
    checkpoint="ibm-granite/granite-timeseries-tspulse-r1",
    licence="Apache-2.0",
    context=512,
    context_step=512,
    max_context=512,
    horizon=16,
    max_horizon=16,
    requires=("tsfm_public",),
    install='pip install "tab-ncl[tspulse]"',
    bfloat16=True,
    verified=_REAL,
)

TIMESFM = BackboneSpec(
    name="TimesFM",
    load="tab_ncl_plugins.timesfm_2p5:TimesFM",
    checkpoint="google/timesfm-2.5-200m-pytorch",
    licence="Apache-2.0",
    context_step=32,
    max_context=16384,
    max_horizon=128,
    requires=("timesfm",),
    install='pip install "tab-ncl[timesfm]"',
    bfloat16=True,
    verified=_REAL,
)
