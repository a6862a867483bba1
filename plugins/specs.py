"""The entry points' targets. They are apart from the adapters so that listing them imports no model library."""

from tab_ncl.backbones import BackboneSpec
from tab_ncl_plugins import pins

_REAL = "real weights"
_ARCHITECTURE = "architecture only"

CHRONOS = BackboneSpec(
    name="Chronos",
    load="tab_ncl_plugins.chronos_bolt:ChronosBolt",
    checkpoint="amazon/chronos-bolt-tiny",
    pins=(pins.BOLT_TINY, pins.BOLT_SMALL, pins.BOLT_BASE),
    has_quantiles=True,
    quantile_checkpoint="amazon/chronos-bolt-small",  # tiny's next point is up to twice as far off
    licence="Apache-2.0",
    context_step=16,
    max_horizon=64,
    taps=("encoder", "decoder"),
    requires=("chronos",),
    install="pip install chronos-forecasting",
    bfloat16=True,
    has_layers=True,
    verified=_REAL,
)

CHRONOS_2 = BackboneSpec(
    name="Chronos-2",
    load="tab_ncl_plugins.chronos_2:Chronos2",
    checkpoint="amazon/chronos-2",
    pins=(pins.CHRONOS_2,),
    has_quantiles=True,
    licence="Apache-2.0",
    context_step=16,
    max_context=8192,
    max_horizon=16,
    requires=("chronos",),
    install="pip install chronos-forecasting",
    bfloat16=True,
    mixes_channels=True,
    has_layers=True,
    verified=_REAL,
)

TTM = BackboneSpec(
    name="TTM",
    load="tab_ncl_plugins.ttm:TinyTimeMixer",
    checkpoint="ibm-granite/granite-timeseries-ttm-r2",
    pins=(pins.TTM,),
    licence="Apache-2.0",
    context=512,
    max_context=512,
    max_horizon=96,
    taps=("encoder", "decoder"),
    requires=("tsfm_public",),
    install='pip install "tab-ncl[ttm]"',
    bfloat16=True,
    has_layers=True,
    verified=_REAL,
)

TSPULSE = BackboneSpec(
    name="TSPulse",
    load="tab_ncl_plugins.tspulse:TSPulse",
    task="both",
    checkpoint="ibm-granite/granite-timeseries-tspulse-r1",
    pins=(pins.TSPULSE,),
    licence="Apache-2.0",
    context=512,
    context_step=512,
    max_context=512,
    horizon=16,
    max_horizon=16,
    requires=("tsfm_public",),
    install='pip install "tab-ncl[tspulse]"',
    bfloat16=True,
    has_layers=True,
    verified=_REAL,
)

TIMESFM = BackboneSpec(
    name="TimesFM",
    load="tab_ncl_plugins.timesfm_2p5:TimesFM",
    checkpoint="google/timesfm-2.5-200m-pytorch",
    pins=(pins.TIMESFM,),
    has_quantiles=True,
    licence="Apache-2.0",
    context_step=32,
    max_context=16384,
    max_horizon=128,
    requires=("timesfm",),
    install='pip install "tab-ncl[timesfm]"',
    bfloat16=True,
    has_layers=True,
    verified=_REAL,
)

MOMENT = BackboneSpec(
    name="MOMENT",
    load="tab_ncl_plugins.moment:Moment",
    task="reconstruction",
    checkpoint="AutonLab/MOMENT-1-small",
    licence="MIT",
    context=512,
    context_step=8,
    max_context=512,
    requires=("momentfm",),
    install="pip install --no-deps momentfm",  # its exact pins conflict with TSB-AD's, and it runs without them
    verified=_ARCHITECTURE,
)

MOIRAI = BackboneSpec(
    name="Moirai",
    load="tab_ncl_plugins.moirai:Moirai",
    checkpoint="Salesforce/moirai-1.1-R-small",
    licence="treat as CC-BY-NC-4.0",
    context_step=16,
    max_horizon=16,
    requires=("uni2ts",),
    install='pip install "tab-ncl[moirai]"',
    trainable=False,  # its forecast is a median of samples
    needs_float64=True,
    verified=_ARCHITECTURE,
    version=2,
)

TIME_MOE = BackboneSpec(
    name="Time-MoE",
    load="tab_ncl_plugins.time_moe:TimeMoE",
    checkpoint="Maple728/TimeMoE-50M",
    files=("config.json", "*.safetensors", "*.py"),
    licence="Apache-2.0",
    max_context=4096,
    max_horizon=8,
    requires=("transformers",),
    remote_code=True,
    verified=_ARCHITECTURE,
)

AURORA = BackboneSpec(
    name="Aurora",
    load="tab_ncl_plugins.aurora:Aurora",
    checkpoint="DecisionIntelligence/Aurora",
    licence="MIT for the package; not stated for the weights",
    context_step=48,
    max_context=1920,
    max_horizon=48,
    requires=("aurora", "torchvision"),
    install='pip install "tab-ncl[aurora]"',
    verified=_ARCHITECTURE,
)

CHRONOS_T5 = BackboneSpec(
    name="Chronos-T5",
    load="tab_ncl_plugins.chronos_t5:ChronosT5",
    checkpoint="amazon/chronos-t5-tiny",
    licence="Apache-2.0",
    max_context=512,
    requires=("chronos",),
    install="pip install chronos-forecasting",
    trainable=False,  # its forecast is a choice of token
    verified=_ARCHITECTURE,
)

UNITS = BackboneSpec(
    name="UniTS",
    load="tab_ncl_plugins.units:UniTS",
    task="reconstruction",
    licence="MIT",
    context_step=16,
    max_context=1024,
    requires=("timm",),
    install='pip install "tab-ncl[units]"',
    repository="https://github.com/mims-harvard/UniTS",
    verified=_ARCHITECTURE,
)

ROSE = BackboneSpec(
    name="ROSE",
    load="tab_ncl_plugins.rose:Rose",
    context=512,
    context_step=512,
    max_context=512,
    max_horizon=96,
    requires=("einops", "zmq"),
    install='pip install "tab-ncl[rose]"',
    repository="https://github.com/decisionintelligence/ROSE",
    verified=_ARCHITECTURE,
)

SEMPO = BackboneSpec(
    name="SEMPO",
    load="tab_ncl_plugins.sempo:Sempo",
    task="both",
    optional_reconstruction=True,
    licence="Apache-2.0",
    context=512,
    context_step=512,
    max_context=512,
    max_horizon=96,
    repository="https://github.com/mala-lab/SEMPO",
    verified=_ARCHITECTURE,
    version=2,
)
