"""Knows other formats by how they start, so that a refusal can name them. ARFF is read."""

import re

_BINARY = {
    "a Parquet file": rb"PAR1\x15",
    "a Feather or Arrow file": rb"ARROW1\0|FEA1.*FEA1\Z|\xff{4}",
    "an Avro file": rb"Obj\x01",
    "an HDF5 file": rb"\x89HDF",
    "a NetCDF file": rb"CDF[\x01\x02\x05]",
    "an SQLite database": rb"SQLite format 3\0",
    "a spreadsheet": rb"\xd0\xcf\x11\xe0",
    "a pickle": rb"\x80[\x02-\x05]",
    "a MATLAB file": rb"MATLAB [57]\.",
    "an R data file": rb"(RD[AX][23]\n)?X\n\0",
    "a Stata file": rb"<stata_dta>",
    "an SPSS file": rb"\$FL[23]@",
    "a PDF file": rb"%PDF-",
    "a tar archive": rb".{257}ustar(\0|  \0)",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "compressed with xz": rb"\xfd7zXZ",
    "compressed with bzip2": rb"BZh[1-9]1AY",
    "compressed with Zstandard": rb"\x28\xb5\x2f\xfd",
    "compressed with gzip twice": rb"\x1f\x8b",
}
_TEXT = {
    "JSON": rb'\s*+(\{\s*["\n]|\[\s*[\[{]|\[[^\]]*+\]\s*\Z)',
    "HTML or XML": rb"(?i)\s*+<(\?xml|!doctype|html|table)\b",
    "in libsvm's sparse format": (
        rb"(#[^\n]*\n|\s)*+[-+0-9.,]++([ \t]+(qid|[0-9]+):[-+0-9.eE]+)++[ \t]*(#|[\r\n]|\Z)"
    ),
    "a Matrix Market file": rb"%%MatrixMarket",
    "a Git LFS pointer, not the data": rb"version https://git-lfs",
}
_ARFF = re.compile(rb"(?is)(%[^\n]*\n|\s)*+@relation\b.*?\n[ \t]*@data\b")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""")


def refuse_other_format(content: bytes, *, decoded: bool) -> None:
    """Binary formats show in a file's own bytes, and those of text once it is `decoded`."""
    for kind, start in (_TEXT if decoded else _BINARY).items():
        if re.match(start, content, re.DOTALL):
            raise ValueError(f"this is {kind}; give the table as CSV, .npy or .npz")


def split_arff(text: bytes) -> tuple[tuple[str, ...], bytes] | None:
    """An ARFF file's names, and its rows on the lines where they were. None for other text."""
    if not (head := _ARFF.match(text)):
        return None
    rows = re.sub(rb"(?m)^[ \t]*%.*", b"", text[head.end() :])
    if rows.lstrip().startswith(b"{"):
        raise ValueError("this is sparse ARFF; give the table as CSV, .npy or .npz")
    names = tuple("".join(forms) for forms in _ATTRIBUTE.findall(head[0].decode()))
    return names, b"\n" * head[0].count(b"\n") + rows
