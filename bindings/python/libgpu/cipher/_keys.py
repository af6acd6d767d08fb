"""Keys, which in Python are dictionaries from symbols to letters."""

from collections.abc import Mapping

from libgpu._arrays import Path
from libgpu._native.calls import native
from libgpu._native.pointer import Pointer
from libgpu._native.values import wrong_type


def key_handle(key: Mapping[str, str], name: str) -> Pointer:
    if not isinstance(key, Mapping):
        raise wrong_type(name, "a mapping from symbols to letters", key)
    pairs = dict(key)
    pointer: Pointer = native.gpu_cipher_key_create(len(pairs), pairs.keys(), pairs.values())
    return pointer


def key_of(pointer: Pointer) -> dict[str, str]:
    info = native.gpu_cipher_key_get_info(pointer)
    return dict(zip(info.texts("symbols", info.count), info.texts("letters", info.count), strict=True))


def read_key(path: Path) -> dict[str, str]:
    """Reads a JSON object of symbols and letters, or lines of a symbol and its letter."""
    return key_of(native.gpu_cipher_key_read(path))


def write_key(path: Path, key: Mapping[str, str]) -> None:
    """Writes a key as JSON."""
    native.gpu_cipher_key_write(key_handle(key, "key"), path)
