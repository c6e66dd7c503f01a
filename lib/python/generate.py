"""Writes the C source of skelter._core with cffi: generate.py OUTPUT.

Its declarations are the headers themselves, so the two cannot drift apart."""

import re
import sys
from pathlib import Path

import cffi

HERE = Path(__file__).resolve().parent
HEADERS = [HERE.parent / "skelter.h", HERE.parent / "skelter_pet.h", HERE / "glue.h"]
CALLBACK = 'extern "Python" bool take_chunk(void *, skl_vector *, skl_vector *);'


def declarations(header: Path) -> str:
    """What cffi can parse: no comments, macros or C++, and nothing that takes an MPI_Comm."""
    text = re.sub(r"/\*.*?\*/", "", header.read_text(encoding="utf-8"), flags=re.DOTALL)
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    text = re.sub(r"^#(.*\\\n)*.*", "", text, flags=re.MULTILINE)
    text = re.sub(
        r"SKL_STRUCT\((\w+), (\{.*?\})\);", r"typedef struct \2 \1;", text, flags=re.DOTALL
    )
    text = re.sub(r"const (\w+ \(\*)", r"\1", text)  # cffi misplaces it in a pointer to an array
    return re.sub(r"^.*MPI_Comm.*", "", text, flags=re.MULTILINE)


if __name__ == "__main__":
    builder = cffi.FFI()
    builder.cdef("\n".join([*map(declarations, HEADERS), CALLBACK]))
    builder.set_source("skelter._core", '#include "python/glue.h"')
    builder.emit_c_code(sys.argv[1])
