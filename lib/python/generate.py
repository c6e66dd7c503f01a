"""Writes the C source of skelter._core with cffi: generate.py OUTPUT.

Its declarations are the headers themselves, so the two cannot drift apart."""

import re
import sys
from pathlib import Path

import cffi

HERE = Path(__file__).resolve().parent
HEADERS = [HERE.parent / f"skelter{part}.h" for part in ("", "_cuda", "_pet")] + [HERE / "glue.h"]
# A callback into Python, and the functions that capsule.h defines.
OTHER_DECLARATIONS = """
    extern "Python" bool take_chunk(void *, skl_vector *, skl_vector *);
    const char *python_capsule_name(bool is_versioned);
    void python_capsule_destroy(void *capsule);
"""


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
    builder.cdef("\n".join([*map(declarations, HEADERS), OTHER_DECLARATIONS]))
    builder.set_source("skelter._core", '#include "python/capsule.h"')
    builder.emit_c_code(sys.argv[1])
