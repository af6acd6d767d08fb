"""An ensemble's file as a PyTorch module. It computes what docs/formats.md says, and never calls the library."""

import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from libgpu._arrays import Path
from libgpu._errors import ArgumentError
from libgpu._typing import Dynamic

_WORD = re.compile(r"(N+)|L[LM]*|[SM]M*")  # Over the kinds of the characters.
_CALENDAR = {
    "weekday": lambda times: times.day_name().str[:3],
    "month": lambda times: times.month_name().str[:3],
    "hour": lambda times: times.strftime("%H"),
}
_CLIP = 3


def _kind_of(character: str) -> str:
    """A letter, a digit, a mark that belongs to the character before it, a space, or another sign."""
    category = unicodedata.category(character)
    if character.isspace() or "\u3040" <= character < "\ua000":
        return " " if character.isspace() else "S"
    return "N" if category == "Nd" else category[0] if category[0] in "LM" else "S"


def _folded(text: str) -> str:
    visible = "".join(character for character in text.removesuffix(".") if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFKC", visible).casefold().replace("\ufe0f", "")


def _words_of(cell: object) -> set[str]:
    text, words = _folded(str(cell)), set()
    for match in _WORD.finditer("".join(map(_kind_of, text))):
        words.add(text[match.start() : match.end()])
        if match[1]:
            words.add(f"#{len(match[1])}")
    return words


def _level_of(cell: object, places: dict[str, int]) -> int:
    """pandas may have made a number or a boolean of what the model knows as text."""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return places.get(text, places.get(_folded(text), -1))


def _starts(sizes: list[int]) -> torch.Tensor:
    return torch.tensor([0, *sizes]).cumsum(0)[:-1]


class _Member(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, arrays: dict[str, torch.Tensor], depth: int) -> None:
        super().__init__()
        self.tables = torch.nn.ParameterDict({name: array for name, array in arrays.items() if "." not in name})
        linear = [torch.nn.Linear(*arrays[f"layers.{2 * layer}.weight"].shape[::-1]) for layer in range(depth + 1)]
        self.layers = torch.nn.Sequential(*[part for layer in linear for part in (layer, torch.nn.ReLU())][:-1])
        self.layers.load_state_dict(
            {name.removeprefix("layers."): array for name, array in arrays.items() if "." in name}
        )

    def forward(self, numbers: torch.Tensor, reads: dict[str, tuple[torch.Tensor, torch.Tensor]]) -> Dynamic:
        """`reads` has, for each table, the rows that each sample's fields read and the factors of those rows."""
        embedded = [
            (self.tables[name][rows] * factors[..., None]).sum(2).flatten(1)
            for name, (rows, factors) in reads.items()
            if name in self.tables
        ]
        return self.layers(torch.cat([numbers, *embedded], 1))


class Ensemble(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """The ensemble in a file that `mlp train` wrote. It needs the `safetensors` package.

    `module(*module.encode(frame))` gives a row for each sample, of the classes' probabilities or the targets' values.

    Attributes:
        classes: The names of the classes, which are none in regression.
        features: As the file's description has them.
    """

    def __init__(self, path: Path) -> None:
        from safetensors import safe_open

        super().__init__()
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {}).get("libgpu.mlp", "{}"))
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        if not description.get("members"):
            raise ArgumentError(f"{path!r} holds no ensemble; a single network loads into nn.Sequential")
        self.classes: list[str] = description["classes"]
        self.features: list[dict[str, Any]] = description["features"]
        self._numbers = [feature for feature in self.features if not feature["levels"]]
        self._texts = [feature for feature in self.features if feature["part"] == "words"]
        self._categories = [feature for feature in self.features if feature["levels"] and feature["part"] != "words"]
        self._targets = description["targets"]
        self._shares = [member["share"] for member in description["members"]]
        self.members = torch.nn.ModuleList()
        for number, member in enumerate(description["members"]):
            prefix = f"members.{number}."
            own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            self.members.append(_Member(own, member["depth"]))

    def encode(self, table: Dynamic) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The arguments of `forward` for a pandas frame, whose numbers and dates must have been parsed.

        Columns go by their names, or by their numbers in training if they had none.
        """
        import pandas as pd

        frame = pd.DataFrame(table)

        def cells_of(feature: dict[str, Any]) -> Dynamic:
            column = frame[feature["name"]] if feature["name"] else frame.iloc[:, feature["column"]]
            if feature["part"] in ("value", "words"):
                return column.dt.total_seconds() if column.dtype.kind == "m" else column
            times = pd.DatetimeIndex(
                pd.to_datetime(
                    column.astype("Int64").astype("string") if column.dtype.kind in "if" else column, utc=True
                )
            )
            part: Callable[[Dynamic], Dynamic] | None = _CALENDAR.get(feature["part"])
            return pd.Series(part(times) if part else (times - pd.Timestamp(0, tz="UTC")).total_seconds())

        def places_of(feature: dict[str, Any]) -> dict[str, int]:
            exact = {level: place for place, level in enumerate(feature["levels"])}
            return {_folded(level): place for level, place in exact.items()} | exact

        def bags_of(feature: dict[str, Any]) -> list[list[int]]:
            places = places_of(feature)
            return [
                [] if pd.isna(cell) else [places[word] for word in _words_of(cell) if word in places]
                for cell in cells_of(feature)
            ]

        numbers = np.empty((len(frame), len(self._numbers)))
        for field, feature in enumerate(self._numbers):
            numbers[:, field] = cells_of(feature).to_numpy(np.float64, na_value=np.nan)
        levels = np.empty((len(frame), len(self._categories)), np.int64)
        for field, feature in enumerate(self._categories):
            places = places_of(feature)
            levels[:, field] = [-1 if pd.isna(cell) else _level_of(cell, places) for cell in cells_of(feature)]
        texts = [bags_of(feature) for feature in self._texts]
        words = np.full((len(frame), len(texts), max((len(bag) for text in texts for bag in text), default=0)), -1)
        for field, text in enumerate(texts):
            for row, bag in enumerate(text):
                words[row, field, : len(bag)] = bag
        return torch.from_numpy(numbers), torch.from_numpy(levels), torch.from_numpy(words)

    def forward(
        self, numbers: torch.Tensor, levels: torch.Tensor | None = None, words: torch.Tensor | None = None
    ) -> Dynamic:
        """Answers a batch.

        Args:
            numbers: [samples, numbers], unscaled, with NaN for a gap.
            levels: [samples, categories], each a place among its feature's levels, or -1 for a gap.
            words: [samples, texts, any length], places in each text's vocabulary, filled up with -1.
        """
        numbers = numbers.double()
        reads = {}
        if knotted := [place for place, feature in enumerate(self._numbers) if feature["knots"]]:
            reads["knots"] = self._interpolation(numbers, knotted)
        if self._categories:
            if levels is None:
                raise ArgumentError("the model has categories, so it needs their levels")
            sizes = [len(feature["levels"]) + 1 for feature in self._categories]
            rows = (levels % levels.new_tensor(sizes) + _starts(sizes).to(levels))[..., None]
            reads["categories"] = rows, torch.ones_like(rows, dtype=torch.float32)
        if self._texts:
            if words is None:
                raise ArgumentError("the model has text, so it needs its words")
            starts = _starts([len(feature["levels"]) for feature in self._texts]).to(words)
            present = (words >= 0).float()
            reads["words"] = words.clamp(min=0) + starts[:, None], present / present.sum(2, True).clamp(min=1).sqrt()
        mean, scale, missing = (
            numbers.new_tensor([each[key] for each in self._numbers]) for key in ("mean", "scale", "missing")
        )
        scaled = (torch.where(numbers.isnan(), missing, numbers) - mean) * scale
        clipped = (scaled / (1 + (scaled / _CLIP) ** 2).sqrt()).float()
        outputs = torch.stack([member(clipped, reads) for member in self.members], 2)
        blend = (outputs.softmax(1) if self.classes else outputs) @ outputs.new_tensor(self._shares)
        if self.classes:
            return blend
        mean, deviation = (numbers.new_tensor([each[key] for each in self._targets]) for key in ("mean", "deviation"))
        return mean + deviation * blend

    def _interpolation(self, numbers: torch.Tensor, places: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """The two knots around each embedded number, and their factors. A gap reads the row after the last knot."""
        rows, factors, start = [], [], 0
        for place in places:
            knots, gaps = numbers.new_tensor(self._numbers[place]["knots"]), numbers[:, place].isnan()
            values = numbers[:, place].nan_to_num()
            above = torch.bucketize(values, knots[1:-1], right=True) + 1
            share = ((values - knots[above - 1]) / (knots[above] - knots[above - 1])).clamp(0, 1).float()
            rows.append(start + torch.where(gaps[:, None], len(knots), torch.stack([above - 1, above], 1)))
            factors.append(torch.stack([1 - share, share], 1))
            start += len(knots) + 1
        return torch.stack(rows, 1), torch.stack(factors, 1)
