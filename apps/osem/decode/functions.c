#include "functions.h"

#include "common/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "osem/decode/kernels/classify.cl.h"
#include "osem/decode/kernels/decode.cl.h"
#include "osem/decode/kernels/formats.cl.h"
#include "osem/decode/kernels/hash_event.cl.h"
#include "osem/decode/kernels/join_totals.cl.h"
#include "osem/decode/kernels/layout.cl.h"
#include "osem/decode/kernels/record_totals.cl.h"
#include "osem/decode/kernels/select.cl.h"

enum { MAX_PIECES = 4 };

/* Asking whether a device has double costs a build, which only CASToR's records need. */
static const char in_float[] = "#define real float\n";
static const char in_double[] = "#ifdef cl_khr_fp64\n"
                                "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                "#define real double\n"
                                "#else\n"
                                "#define real float\n"
                                "#endif\n";

static const struct {
    const char *pieces[MAX_PIECES];
    const char *identity; /* of an operator */
} sources[FUNCTION_COUNT] = {
    [IS_SELECTED] = {.pieces = {layout_cl, classify_cl, select_cl}},
    [DECODE_EVENT] = {.pieces = {layout_cl, classify_cl, formats_cl, decode_cl}},
    [TOTALS_OF_RECORD] = {.pieces = {layout_cl, classify_cl, record_totals_cl}},
    [JOIN_TOTALS] = {.pieces = {join_totals_cl}, .identity = "(ulong4)(0)"},
    [HASH_EVENT] = {.pieces = {hash_event_cl}},
    [ADD_HASHES] = {.pieces = {"ulong add_hashes(ulong a, ulong b) { return a + b; }"},
                    .identity = "0"},
    [COPY_WORD] = {.pieces = {"ulong copy_word(ulong word) { return word; }"}},
    [NUMBER_TERM] =
        {.pieces = {"uint2 number_term(ulong slot, skl_pet_event event,"
                    "                  __global const ulong4 *running_totals, uint capacity) {"
                    "    uint prompt = running_totals[slot % capacity].x - 1;"
                    "    return (uint2)(prompt, as_uint(event.additive)); }"}},
};

static bool compose(const function_set *self, function_name name, char **source)
{
    size_t length = 0;
    FILE *stream = open_memstream(source, &length);
    if (stream) {
        if (name == DECODE_EVENT)
            (void)fprintf(stream, "#define ENCODING %d\n%s", self->encoding,
                          self->encoding == ENCODING_CASTOR ? in_double : in_float);
        for (int k = 0; k < MAX_PIECES && sources[name].pieces[k]; k++)
            (void)fputs(sources[name].pieces[k], stream);
        bool written = !ferror(stream);
        if (fclose(stream) == 0 && written)
            return true;
    }
    return FAIL("out of memory for a kernel's source");
}

bool functions_need(function_set *self, function_name name)
{
    skl_function **function = &self->at[name];
    if (*function)
        return true;
    const char *identity = sources[name].identity;
    char *source = NULL;
    bool ok = all_ok(compose(self, name, &source)) &&
              skelter_ok(identity ? skl_operator_create(self->context, source, identity, function)
                                  : skl_function_create(self->context, source, function));
    free(source);
    return ok;
}

void functions_free(function_set *self)
{
    for (int name = 0; name < FUNCTION_COUNT; name++) {
        (void)skl_function_destroy(self->at[name]);
        self->at[name] = NULL;
    }
}
