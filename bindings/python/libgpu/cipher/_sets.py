"""Sets of letters. Bit i of a set is letter i of an alphabet of up to 64."""

from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, c_array
from libgpu._context import Context, resolve_job
from libgpu._errors import ArgumentError
from libgpu._native.calls import native
from libgpu._native.values import integer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def as_sets(sets: "ArrayLike", name: str, rank: int | None = None) -> Array:
    if not isinstance(sets, np.ndarray):
        # NumPy would round a list of integers to floats if only some of them need the top bit.
        items = np.array(sets, object)
        numbers = [integer(item, f"each of {name}") for item in items.flat]
        if not all(0 <= number < 2**64 for number in numbers):
            raise ArgumentError(f"{name} must be integers from 0 to 2^64 - 1")
        sets = np.array(numbers, np.uint64).reshape(items.shape)
    return c_array(sets, np.uint64, name, rank=rank)


def pack_sets(matrix: "ArrayLike") -> Array:
    """Turns the last axis, with a 0 or 1 for each letter, into one uint64."""
    bits = c_array(matrix, np.uint8, "matrix")
    if bits.ndim == 0:
        raise ArgumentError("matrix needs an axis of letters")
    sets = np.empty(bits.shape[:-1], np.uint64)
    native.gpu_cipher_sets_pack(bits.shape[-1], sets.size, bits, sets)
    return sets


def unpack_sets(sets: "ArrayLike", letters: int) -> Array:
    """Turns each set into a last axis, with a 0 or 1 for each letter."""
    packed = as_sets(sets, "sets")
    # The library refuses a size of alphabet beyond these.
    matrix = np.empty((*packed.shape, min(max(integer(letters, "letters"), 0), 64)), np.uint8)
    native.gpu_cipher_sets_unpack(letters, packed.size, packed, matrix)
    return matrix


def translate_sets(
    words: "ArrayLike", mappings: "ArrayLike", *, device: str | None = None, context: Context | None = None
) -> Array:
    """Translates every word by every mapping.

    Args:
        words: A vector of sets.
        mappings: One mapping or an array of them. Its last axis has, for each letter, the set that it becomes.

    Returns:
        For each mapping and word, the union of the sets of that word's letters.
    """
    sets, rows = as_sets(words, "words", rank=1), as_sets(mappings, "mappings")
    if rows.ndim == 0:
        raise ArgumentError("mappings needs an axis of letters")
    results = np.empty((*rows.shape[:-1], len(sets)), np.uint64)
    count = rows.size // max(rows.shape[-1], 1)
    native.gpu_cipher_sets_translate(
        resolve_job(device, context), rows.shape[-1], len(sets), sets, count, rows, results
    )
    return results
