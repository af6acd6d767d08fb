"""The benchmarks' transformer in PyTorch, of six layers of 384. By default it is a GPT for 256 tokens of 65 kinds."""

import torch
from torch import nn

WIDTH, HEADS, LAYERS, TOKENS, WORDS = 384, 6, 6, 256, 65


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, heads: int, causal: bool) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))
        self.to_heads, self.from_heads = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        parts = self.to_heads(self.norms[0](states)).chunk(3, -1)
        queries, keys, values = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        seen = nn.functional.scaled_dot_product_attention(queries, keys, values, is_causal=self.causal)
        states = states + self.from_heads(seen.transpose(1, 2).reshape(states.shape))
        result: torch.Tensor = states + self.feed(self.norms[1](states))
        return result


class Gpt(nn.Module):  # type: ignore[misc]
    def __init__(
        self, words: int = WORDS, tokens: int = TOKENS, heads: int = HEADS, outputs: int = WORDS, causal: bool = True
    ) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(words, WIDTH), nn.Embedding(tokens, WIDTH)
        self.layers = nn.Sequential(*(Layer(heads, causal) for _ in range(LAYERS)))
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, outputs)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """A row of outputs for each token."""
        logits: torch.Tensor = self.head(self.norm(self.layers(self.words(tokens) + self.places.weight)))
        return logits.flatten(0, 1)
