"""The TALE-EHR paper's equations as written, one question at a time. Tests hold the model to them."""

import math

import torch


def weight(attention, seconds):
    """w(t) = σ(a₀ + a₁x + … + aₛxˢ)."""
    w = attention.w
    x = 2 * torch.log1p(seconds.abs().clamp(max=w.longest) / w.unit) / math.log1p(w.longest / w.unit) - 1
    return torch.sigmoid(sum(a * x.float() ** power for power, a in enumerate(w.a[0])))


def representation(encoder, attention, embeddings, times, t):
    """h at time t, from each visible event's text embedding and time (equations 3 and 4, and section 3.2)."""
    if not len(times):
        return attention.blank[0, 0]
    Q, K = encoder.Q(embeddings), encoder.K(embeddings)
    V = encoder.V(embeddings) * encoder.curves[0, 0]
    A = torch.softmax(Q @ K.T / math.sqrt(Q.shape[1]) * weight(attention, times[:, None] - times), dim=1)
    E = A @ V
    alpha = torch.softmax(E @ attention.Q_base[0] * weight(attention, t - times), dim=0)
    return alpha @ E


def representations(encoder, attention, batch):
    """h for each question of a batch of one pass."""
    embeddings = batch.embeddings[batch.token_code[batch.token[0]]]
    times, masks = batch.distinct_times[0, batch.time[0]], batch.mask[0]
    return torch.stack(
        [
            representation(encoder, attention, embeddings[M], times[M], t)
            for M, t in zip(masks, batch.question_times[0].expand(len(masks)), strict=True)
        ]
    )
