"""Formats that are not read, or only with an extra, so that each is refused by its name."""

import re
from importlib import import_module
from types import ModuleType

from heldout.schema.exceptions import HeldoutError

_EXPORT = "Save the table as CSV or Parquet."
_LOAD = "Load it in Python and pass the table, or save that as CSV or Parquet."
_UNPACK = "Unpack it, and name one file."
# How each begins, what it is, and the way out.
_BINARY = (
    (rb"ORC[\0-\x08\x0a-\x1f].*\0", "an ORC file", _LOAD),
    (rb"Obj\x01", "an Avro file", _LOAD),
    (rb"(?:.{512})?\x89HDF\r\n", "an HDF5 file", _LOAD),
    (rb"CDF[\x01\x02\x05]", "a NetCDF file", _LOAD),
    (rb"FEA1\0", "a Feather file of version 1", _LOAD),
    (rb"\x93NUMPY", "a NumPy array", _LOAD),
    (rb"\x80[\x02-\x05]", "a pickle", _LOAD),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _EXPORT),
    (rb"(?:RD[XA][23]\n)?X\n\0\0\0[\x02\x03]", "an R data file", _EXPORT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb".{8}DUCK.\0", "a DuckDB database", _EXPORT),
    (rb"\0\x01\0\0Standard (?:Jet|ACE) DB", "an Access database", _EXPORT),
    (rb"%PDF-\d", "a PDF document", _EXPORT),
    (rb".{257}ustar(?:\0|  \0)", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "packed with LZ4", _UNPACK),
)
_TEXT = (
    (rb"(?i)\s*<(?:!doctype|html|\?xml|table)", "a web page or XML", "Save the table as CSV or xlsx."),
    (
        rb"version https://git-lfs",
        "a Git LFS pointer",
        "Fetch the file that it stands for, with: git lfs pull",
    ),
    (rb"(?:#[^\n]*\n)*[-+\d.eE]+(?: qid:\d+)?(?: \d+:[-+\d.eE]+){3}", "in the LIBSVM format", _LOAD),
)
_START_BYTES = 4096


def refuse_binary_format(data: bytes, source: str) -> None:
    _refuse(_BINARY, data, source)


def refuse_text_format(data: bytes, source: str) -> None:
    _refuse(_TEXT, data, source)


def _refuse(formats: tuple[tuple[bytes, str, str], ...], data: bytes, source: str) -> None:
    for start, what, way_out in formats:
        if re.match(start, data[:_START_BYTES], re.DOTALL):
            raise not_read(source, what, way_out)


def not_read(source: str, what: str, way_out: str = _EXPORT) -> HeldoutError:
    return HeldoutError(f"{source} is {what}, which heldout does not read. {way_out}")


def from_extra(module: str, extra: str, source: str, what: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise HeldoutError(
            f'{source} is {what}, which needs {module}. Run: pip install "heldout[{extra}]"'
        ) from None
