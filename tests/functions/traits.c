/* What the library reads from a source to choose a kernel's shape. No result shows it. */
#include <stdio.h>

#include "base/numbers.h"
#include "function/preprocess.h"
#include "function/signature.h"

static const struct {
    const char *source;
    bool has_loops, uses_work_item_ids;
    uint64_t private_bytes;
} cases[] = {{"#define TWICE(x) do { x *= 2; } while (0)\nint f(int x) { TWICE(x); return x; }",
              false, false, 8},
             {"int f(int x) { do x /= 2; while (x > 9); return x; }", true, false, 8},
             {"#if 0\nfor\n#endif\nint unused(int x) { for (;;) get_local_id(0); }\nchar f(void) { "
              "return 1; }",
              false, false, 1},
             {"void g(void) { for (;;) get_local_id(0); }\nchar f(void) { g(); }", true, true, 1},
             {"enum { A = 2, B };\ntypedef struct { char c; double d[B]; } t;\n"
              "char f(__global t *p) { const int n = 5; t a[n][A], b; __local t c[9]; }",
              false, false, 1 + 8 + 4 + 32 * 11}};

int main(void)
{
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        predefined_macros predefined = {0};
        preprocessor state;
        translation_unit unit = {0};
        signature read = {0};
        preprocessor_start(&state, &predefined, &(folder_list){0});
        skl_status status = preprocess(&state, cases[i].source, "source", &unit.tokens);
        unit.source_end = unit.tokens.count;
        if (status == SKL_OK)
            status = unit_read(&unit);
        if (status == SKL_OK)
            status = signature_read(&unit, NULL, "_scope", false, &read);
        if (status != SKL_OK || read.has_loops != cases[i].has_loops ||
            read.uses_work_item_ids != cases[i].uses_work_item_ids ||
            read.private_bytes != cases[i].private_bytes) {
            printf("case %zu: status %d, loops %d, ids %d, %zu bytes\n", i, (int)status,
                   read.has_loops, read.uses_work_item_ids, (size_t)read.private_bytes);
            failures++;
        }
        signature_free(&read);
        unit_free(&unit);
        preprocessor_free(&state);
        predefined_free(&predefined);
    }
    return failures;
}
