"""Lists the tensors of a checkpoint from its metadata, as one line of JSON. It needs only the standard library.

A pickle is read as data: each name in it stands for an inert class, and nothing is imported or called.
"""

from __future__ import annotations

import json
import math
import pickle
import resource
import sys
import zipfile
from pathlib import Path
from typing import IO, Any, Iterator, Tuple

Tensor = Tuple[str, str, int, int]  # name, dtype, elements, bytes

LARGEST_METADATA = 100 << 20
DEEPEST = 200
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
PICKLED = (".bin", ".pt", ".pth", ".ckpt")
# The dtype, its name in safetensors, its storage class, and its bytes.
DTYPES = [
    ("bool", "BOOL", "Bool", 1), ("uint8", "U8", "Byte", 1), ("int8", "I8", "Char", 1), ("int16", "I16", "Short", 2),
    ("int32", "I32", "Int", 4), ("int64", "I64", "Long", 8), ("uint16", "U16", "", 2), ("uint32", "U32", "", 4),
    ("uint64", "U64", "", 8), ("float16", "F16", "Half", 2), ("bfloat16", "BF16", "BFloat16", 2),
    ("float32", "F32", "Float", 4), ("float64", "F64", "Double", 8), ("complex32", "", "", 4),
    ("complex64", "C64", "ComplexFloat", 8), ("complex128", "", "ComplexDouble", 16),
    ("float8_e4m3fn", "F8_E4M3", "", 1), ("float8_e5m2", "F8_E5M2", "", 1), ("float8_e8m0fnu", "F8_E8M0", "", 1),
    ("qint8", "", "QInt8", 1), ("quint8", "", "QUInt8", 1), ("qint32", "", "QInt32", 4),
]  # fmt: skip
BY_SAFETENSORS = {short: name for name, short, _, _ in DTYPES}
BY_STORAGE = {f"{storage}Storage": name for name, _, storage, _ in DTYPES if storage}
WIDTHS = {name: width for name, _, _, width in DTYPES}


class UnreadableError(Exception):
    pass


class Inert:
    """Keeps whatever a pickle gives to an object that it builds."""

    arguments: tuple[Any, ...]
    held: list[tuple[Any, Any]]

    def __new__(cls, *arguments: Any, **_: Any) -> Inert:
        made = super().__new__(cls)
        made.arguments, made.held = arguments, []
        return made

    def __setstate__(self, state: Any) -> None:
        self.held += [(None, part) for part in (state if isinstance(state, tuple) else [state])]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.held.append((key, value))

    def append(self, value: Any) -> None:
        self.held.append((len(self.held), value))

    add = append


class Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.storages: dict[str, int] = {}  # their bytes

    def find_class(self, _module: str, name: str) -> type:
        return type(name, (Inert,), {})

    def persistent_load(self, saved: Any) -> Any:
        if saved[0] != "storage":
            return saved[1]  # a class, with its source
        dtype = BY_STORAGE.get(saved[1].__name__, "uint8")
        self.storages[str(saved[2])] = int(saved[4]) * WIDTHS[dtype]
        return dtype


def rebuilt(maker: str, arguments: Any) -> tuple[str, int] | None:
    """Return the dtype and the number of elements, if this is how PyTorch rebuilds a tensor."""
    if maker.startswith("_rebuild_from_type"):
        return rebuilt(arguments[0].__name__, arguments[2])
    if maker in ("_rebuild_tensor", "_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_qtensor"):
        return str(arguments[6].__name__ if maker.endswith("v3") else arguments[0]), elements(arguments[2])
    if maker == "_rebuild_meta_tensor_no_storage":
        return arguments[0].__name__, elements(arguments[1])
    return None


def elements(shape: Any) -> int:
    sizes = shape.arguments[0] if isinstance(shape, Inert) else shape
    if (
        not all(type(size) is int and 0 <= size < 1 << 62 for size in sizes)
        or len(sizes) > 64
        or math.prod(sizes) >> 56
    ):
        raise UnreadableError("it holds a tensor with an impossible shape")
    return int(math.prod(sizes))


def parts_of(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, Inert):
        wraps = type(value).__name__.startswith("_rebuild")
        pairs = type(value).__name__ == "OrderedDict" and value.arguments  # as Python 2 saved them
        given = (
            value.arguments[0] if pairs else [(None if wraps else at, one) for at, one in enumerate(value.arguments)]
        )
        return [*given, *value.held]
    if isinstance(value, dict):
        return [(None if key in ("_parameters", "_buffers", "_modules") else key, one) for key, one in value.items()]
    return list(enumerate(value)) if isinstance(value, (list, tuple)) else []


def tensors_in(value: Any, name: tuple[str, ...], seen: set[int]) -> Iterator[Tensor]:
    tensor = rebuilt(type(value).__name__, value.arguments) if isinstance(value, Inert) else None
    if tensor:
        yield ".".join(name), tensor[0], tensor[1], tensor[1] * WIDTHS.get(tensor[0], 1)
    elif id(value) not in seen and (parts := parts_of(value)):
        if len(name) > DEEPEST:
            raise UnreadableError(f"it nests more than {DEEPEST} levels")
        seen.add(id(value))
        for key, part in parts:
            shown = str(key) if isinstance(key, (str, int, float)) else "?"
            yield from tensors_in(part, name if key is None else (*name, shown), seen)


def read_zip(file: IO[bytes]) -> list[Tensor]:
    with zipfile.ZipFile(file) as archive:
        sizes = {entry.filename.partition("/")[2]: entry for entry in archive.infolist()}
        if "data.pkl" not in sizes:
            raise UnreadableError("it is a zip archive, but none that `torch.save` wrote")
        if sizes["data.pkl"].file_size > LARGEST_METADATA:
            raise UnreadableError(f"its metadata is larger than {LARGEST_METADATA >> 20} MB")
        reader = Reader(archive.open(sizes["data.pkl"]))
        saved = reader.load()
    if any(f"data/{key}" not in sizes for key in reader.storages):
        raise UnreadableError("it lacks the data of some tensors")
    return list(tensors_in(saved, (), set()))


def read_legacy(file: IO[bytes], size: int) -> list[Tensor]:
    """Read what `torch.save` wrote before 1.6: five pickles, and then each storage after its length."""
    if Reader(file).load() != LEGACY_MAGIC:
        raise UnreadableError("it is a pickle, but none that `torch.save` wrote")
    Reader(file).load(), Reader(file).load()
    reader = Reader(file)
    saved, _ = reader.load(), Reader(file).load()
    if file.tell() + sum(8 + length for length in reader.storages.values()) > size:
        raise UnreadableError("it is truncated")
    return list(tensors_in(saved, (), set()))


def read_safetensors(file: IO[bytes], size: int) -> list[Tensor]:
    length = int.from_bytes(file.read(8), "little")
    if length > min(size - 8, LARGEST_METADATA):
        raise UnreadableError("it is truncated, or no checkpoint")
    found = []
    for name, entry in json.loads(file.read(length)).items():
        if name != "__metadata__":
            begin, end = map(int, entry["data_offsets"])
            if not 0 <= begin <= end <= size - 8 - length:
                raise UnreadableError("it is truncated")
            found.append(
                (
                    name,
                    BY_SAFETENSORS.get(entry["dtype"], entry["dtype"].lower()),
                    elements(entry["shape"]),
                    end - begin,
                )
            )
    return found


def read_file(path: Path) -> list[Tensor]:
    if not path.is_file():
        raise UnreadableError("it is not a regular file" if path.exists() else "there is no such file")
    if path.name.endswith(".index.json"):
        shards = sorted(set(json.loads(path.read_bytes())["weight_map"].values()))
        return [tensor for shard in shards for tensor in named_errors(path.parent / shard)]
    with path.open("rb") as file:
        start, size = file.read(32), path.stat().st_size
        file.seek(0)
        if start.startswith(b"version https://git-lfs"):
            raise UnreadableError("it is a Git LFS pointer; `git lfs pull` fetches it")
        if start[8:9] == b"{":
            return read_safetensors(file, size)
        if start.startswith(b"PK\3\4"):
            return read_zip(file)
        if start.startswith(b"\x80"):
            return read_legacy(file, size)
    raise UnreadableError("it is neither safetensors nor a file of `torch.save`")


def named_errors(path: Path) -> list[Tensor]:
    try:
        return read_file(path)
    except UnreadableError as error:
        cause = str(error)
    except OSError as error:
        cause = error.strerror or str(error)
    except (zipfile.BadZipFile, EOFError):
        cause = "it is truncated or damaged"
    except Exception as error:  # a foreign pickle can raise anything
        cause = f"it is damaged, or no checkpoint ({type(error).__name__})"
    raise SystemExit(json.dumps({"error": f"{path} cannot be read: {cause}"}))


def files_in(folder: Path) -> list[Path]:
    """Return one copy of the weights in each folder, where a model comes in several formats."""
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    kinds = (".safetensors.index.json", ".safetensors", ".index.json", "pytorch_model.bin", PICKLED)
    chosen = next(filter(None, ([entry for entry in entries if entry.name.endswith(kind)] for kind in kinds)), [])
    inside = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    return chosen + [file for entry in inside for file in files_in(entry)]


def read(path: Path) -> list[Tensor]:
    if not path.is_dir():
        return named_errors(path)
    lists = {file: tensors for file in files_in(path) if (tensors := named_errors(file))}
    if not lists:
        raise SystemExit(json.dumps({"error": f"{path} holds no checkpoint"}))
    prefixes = {file: f"{file.relative_to(path)}:" if len(lists) > 1 else "" for file in lists}
    return [(prefixes[file] + one[0], one[1], one[2], one[3]) for file, tensors in lists.items() for one in tensors]


def main() -> None:
    # A pickle can ask for any amount of memory.
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    try:
        print(json.dumps({"tensors": read(Path(sys.argv[1]))}))
    except SystemExit as refusal:
        print(refusal.code)
    except OSError as error:
        print(json.dumps({"error": f"{error.filename} cannot be read: {error.strerror}"}))


if __name__ == "__main__":
    main()
