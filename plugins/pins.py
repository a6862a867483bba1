"""The checkpoints that have been verified: each file's SHA-256, and the publisher's commit that holds it.

An alias is the id that a mirror of the Hub gave the same files. Results of version 0.1 hold those ids.
"""

from tab_ncl.backbones import Pin

BOLT_TINY = Pin(
    repository="amazon/chronos-bolt-tiny",
    commit="a0e552de83495b5c28c14c71c374f3e33280b340",
    sha256={
        "config.json": "278f0086733031635fb1c861cb01c1bad6477420c7fcb19381a2993e335785e0",
        "model.safetensors": "75068728d376d2bec670379eeef4bfb4d24c0cfe24d957451f8d19b447030a32",
    },
    aliases=("b2a474ce261ca45f27a2113e01fc731cf34f9095",),
)

BOLT_SMALL = Pin(
    repository="amazon/chronos-bolt-small",
    commit="772f3d25d38aec6d914c8949dab4462e2d46f5d8",
    sha256={
        "config.json": "9ca0ebbe049ccebacb0546361e8aa728f0cf104cd18d1838d78d296aa317bd21",
        "model.safetensors": "06a6a19bbe74bc10a9cd193bd4bf2bf638ae07f7e0d51653ae7ab8ea968a21dd",
    },
    aliases=("a910a04544e1ca518777f0ebc30f0ca2a0ea08bb",),
)

BOLT_BASE = Pin(
    repository="amazon/chronos-bolt-base",
    commit="5d9f166d69f47aef3401367a7b842e78fe97b121",
    sha256={
        "config.json": "46f7e7e695569f67b06178faa4f236c281392945aa2d1bdf844442e57155530b",
        "model.safetensors": "31f875483a3215bc6880a0837ea608a13ce55f88ad90538c3cdd0b29aeb60b36",
    },
    aliases=("64e60f42d25e2774fb7b95e1f6ea8d9999d6dcd3",),
)

CHRONOS_2 = Pin(
    repository="amazon/chronos-2",
    commit="29ec3766d36d6f73f0696f85560a422f50e8498c",
    sha256={
        "config.json": "ef1143bfdc9c0376d9a056eefca46cb4b1ec3d0ffacd541ff56feb40fb708031",
        "model.safetensors": "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42",
    },
    aliases=("915ec4364a8c2ad819c5cbfaf17fb092943969b0",),
)

TTM = Pin(
    repository="ibm-granite/granite-timeseries-ttm-r2",
    commit="d6a79570cac0f33d526601cd3a0fc7c80a8f9a2f",
    sha256={
        "config.json": "5e2367547c103e92cb8ebc63cbd5ad4d7bf83facad5a2a2ec261fa770ed659d5",
        "model.safetensors": "a706726a7eb01bbcb42994b7dcb3c06ea9557898dbae8d480eb04fe8ccb89710",
    },
)

TSPULSE = Pin(
    repository="ibm-granite/granite-timeseries-tspulse-r1",
    commit="2e64fcdc2a06d3565dfadaf0065c0ab5055f80f2",
    sha256={
        "config.json": "e33230f47c91dfe4e848ee743924a62a26f710fe7f194566d92835f27c1c6d8b",
        "model.safetensors": "57fa03b67d1473a7253ac37801b24c391d1fa931395db986743e2f59e556b9ac",
    },
)

TIMESFM = Pin(
    repository="google/timesfm-2.5-200m-pytorch",
    commit="1d952420fba87f3c6dee4f240de0f1a0fbc790e3",
    sha256={
        "config.json": "cd3315b760d5cc7e278d7afdf41b897031ced888fc6c115bd9b3ac0ea2c47408",
        "model.safetensors": "2f776efe6245e42b24bc4153ffdf61810140210e4bd3b01fb21f7aa779ab6ce8",
    },
)
