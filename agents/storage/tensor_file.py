"""A checkpoint's bytes: safetensors with JSON metadata and a checksum. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from battleship.support.errors import BattleshipError
from battleship.support.formats import VERSIONS, refuse_newer

CHECKSUM, PREFIX = "checksum", '"sha256:'
CURE = "Copy it again, or use another checkpoint."


def _checksum(tensors: Mapping[str, Tensor], texts: Mapping[str, str]) -> str:
    """Of the contents and not of the bytes, whose order safetensors leaves open."""
    names = sorted(tensors)
    forms = [(name, str(tensors[name].dtype), tensors[name].shape) for name in names]
    digest = hashlib.sha256(json.dumps([sorted(texts.items()), forms]).encode())
    for name in names:
        if tensors[name].numel():  # an empty one has no view
            digest.update(tensors[name].reshape(-1).view(torch.uint8).numpy().tobytes())
    return f'{PREFIX}{digest.hexdigest()}"'


def encode(tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]) -> bytes:
    """The file that holds these tensors and JSON values."""
    # Copies, since safetensors refuses tensors that share their memory, as tied weights do.
    plain = {key: value.detach().cpu().contiguous().clone() for key, value in tensors.items()}
    values = {"format_version": VERSIONS["checkpoint"], **metadata}
    texts = {key: json.dumps(value) for key, value in values.items()}
    return save(plain, texts | {CHECKSUM: _checksum(plain, texts)})


def decode(data: bytes) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the metadata. A checksum is checked where there is one."""
    if data.startswith(b"PK\x03\x04"):
        raise BattleshipError("This is a zip file. Score an SB3 model with players=sb3:FILE.zip")
    try:
        tensors = {key: tensor.clone() for key, tensor in load(data).items()}
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    except (SafetensorError, RuntimeError, ValueError, KeyError) as error:
        raise BattleshipError(
            f"It is cut short, damaged or not a safetensors file ({str(error)[:120]}). {CURE}"
        ) from None
    texts = header.get("__metadata__") or {}
    found = texts.get("format_version", "")
    if not (found.isascii() and found.isdigit() and len(found) < 9 and int(found) >= 1):
        raise BattleshipError("This is not a battleship-rl checkpoint: it has no format_version.")
    refuse_newer("checkpoint", int(found))
    # The value's prefix gives a checksum away even if the damage fell on its key.
    if CHECKSUM in texts or any(text.startswith(PREFIX) for text in texts.values()):
        stored = texts.pop(CHECKSUM, None)
        if stored != _checksum(tensors, texts):
            raise BattleshipError(f"It is damaged: its checksum does not match. {CURE}")
    try:
        return tensors, {key: json.loads(text) for key, text in texts.items()}
    except (ValueError, RecursionError):
        raise BattleshipError("Its metadata is damaged: broken JSON.") from None
