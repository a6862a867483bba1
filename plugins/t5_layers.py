"""T5 layers for inference on a few unmasked tokens. Each norm's gain is folded into the weights that follow it."""

import math

import numpy as np
import torch
from torch import Tensor

from tab_ncl.backbones.dense import Dense, product
from tab_ncl_plugins.loading import NamedTensors

_EPSILON = 1e-6


def unit_rms(x: Tensor) -> Tensor:
    """Scale each token to a root mean square of 1. This is T5's layer norm without its gain."""
    norm = torch.linalg.vector_norm(x, dim=-1, keepdim=True).float()
    return x * norm.square_().div_(x.shape[-1]).add_(_EPSILON).rsqrt_().to(x.dtype)


def position_bias(table: Tensor, tokens: int, furthest: int) -> Tensor:
    """Return the attention bias (heads, tokens, tokens) from T5's table (buckets, heads).

    Half of the buckets are for earlier tokens, and half for later ones. Within a half, each near distance has a bucket
    of its own, and far ones share buckets on a logarithmic scale up to `furthest`.
    """
    positions = torch.arange(tokens, device=table.device)
    offset = positions - positions[:, None]
    distance = offset.abs()
    per_side = len(table) // 2
    near = len(table) // 4
    log_share = (distance / near).log() / math.log(furthest / near)
    far_bucket = (near + (log_share * (per_side - near)).long()).clamp_max(per_side - 1)
    bucket = torch.where(distance < near, distance, far_bucket)
    bucket = torch.where(offset > 0, bucket + per_side, bucket)
    return table[bucket].permute(2, 0, 1)


def _softmax(logits: Tensor) -> Tensor:
    # PyTorch's own is several times slower on rows shorter than a CPU vector.
    weights = logits.sub_(logits.amax(-1, keepdim=True)).exp_()
    return weights.div_(weights.sum(-1, keepdim=True))


class _FeedForward:
    def __init__(self, layer: NamedTensors, precision: str) -> None:
        self.widen = Dense(layer["DenseReluDense.wi.weight"] * layer["layer_norm.weight"], None, precision, "relu")
        self.narrow = Dense(layer["DenseReluDense.wo.weight"], None, precision)

    def __call__(self, hidden: Tensor) -> Tensor:
        return hidden.add_(self.narrow(self.widen(unit_rms(hidden))))


class EncoderLayer:
    def __init__(self, block: NamedTensors, heads: int, precision: str) -> None:
        attention = block.under("layer.0.SelfAttention")
        self.heads = heads
        stacked = torch.cat([attention[f"{name}.weight"] for name in "qkv"])
        self.project = Dense(stacked * block["layer.0.layer_norm.weight"], None, precision)
        self.output = Dense(attention["o.weight"], None, precision)
        self.feed_forward = _FeedForward(block.under("layer.1"), precision)

    def __call__(self, hidden: Tensor, bias: Tensor) -> Tensor:
        """Apply the layer to `hidden` (B, tokens, width), which is changed in place."""
        projected = self.project(unit_rms(hidden)).unflatten(2, (3, self.heads, -1))
        mixed = _attend(projected.permute(2, 0, 3, 1, 4), bias)
        return self.feed_forward(hidden.add_(self.output(mixed.flatten(2))))


def _attend(projected: Tensor, bias: Tensor) -> Tensor:
    """Return the attention's output (B, tokens, heads, width).

    `projected` (3, B, heads, tokens, width) holds the queries, the keys and the values.
    """
    if not (projected.is_cpu and projected.dtype == torch.float32):
        query, key, value = projected.contiguous()
        weights = _softmax(product(query, key.mT).float().add_(bias))
        return product(weights.to(value.dtype), value).transpose(1, 2)
    # NumPy multiplies small matrices where they lie. PyTorch copies them first, and takes four times as long.
    queries, keys, values = projected.numpy()
    weights = _softmax(torch.from_numpy(queries @ keys.swapaxes(2, 3)).add_(bias))
    mixed = projected.new_empty(projected[0].transpose(1, 2).shape)
    np.matmul(weights.numpy(), values, out=mixed.transpose(1, 2).numpy())
    return mixed


class DecoderStep:
    """A decoder layer for the first token, which can only attend to itself and to the encoder."""

    def __init__(self, block: NamedTensors, heads: int, precision: str) -> None:
        own = block.under("layer.0.SelfAttention")
        cross = block.under("layer.1.EncDecAttention")
        self.heads = heads
        self.attend_self = Dense(
            own["o.weight"] @ own["v.weight"] * block["layer.0.layer_norm.weight"], None, precision
        )
        # With one query, it is cheaper to move the key and value maps to its side than to apply them to every token.
        by_head = (heads, -1)
        query = cross["q.weight"].unflatten(0, by_head)
        key = cross["k.weight"].unflatten(0, by_head)
        value = cross["v.weight"].unflatten(0, by_head)
        output = cross["o.weight"].T.unflatten(0, by_head)
        self.probe = Dense((key.mT @ query).flatten(0, 1) * block["layer.1.layer_norm.weight"], None, precision)
        self.output = Dense((value.mT @ output).flatten(0, 1).T, None, precision)
        self.feed_forward = _FeedForward(block.under("layer.2"), precision)

    def __call__(self, hidden: Tensor, encoded: Tensor) -> Tensor:
        """Apply the layer to `hidden` (B, width) in place. `encoded` (B, tokens, width) is the encoder's output."""
        hidden.add_(self.attend_self(unit_rms(hidden)))
        probes = self.probe(unit_rms(hidden)).float().unflatten(1, (self.heads, -1))
        mixed = _softmax(probes @ encoded.mT) @ encoded
        return self.feed_forward(hidden.add_(self.output(mixed.flatten(1))))
