/* What the user is told of a record that a device has refused. */
#include "decoder.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

static double real_of(int64_t bits)
{
    return LOAD(float, &(uint32_t){(uint32_t)bits});
}

static bool describe_cause(const reader *source, const record_fault *fault)
{
    static const char *const terms[] = {"time of flight", "multiplicative term", "additive term"};
    const int64_t *values = fault->values;
    switch (fault->cause) {
    case FAULT_CRYSTAL:
        return FAIL("unknown crystal %" PRId64 "; the scanner has 0 to %" PRIu32, values[0],
                    source->scanner->crystal_count - 1);
    case FAULT_MMR_OFFSET:
        return FAIL("unknown crystal: offset %" PRId64 " is past the mMR's last plane", values[0]);
    case FAULT_ADDRESS:
        return FAIL("unknown crystal: ring %" PRId64 ", detector %" PRId64 ", layer %" PRId64
                    " is not in the crystal map",
                    values[0], values[1], values[2]);
    case FAULT_CORRECTIONS:
        return FAIL("its attenuation and normalization corrections, %g and %g, must be above 0",
                    real_of(values[0]), real_of(values[1]));
    case FAULT_PAIR_COUNT:
        return FAIL("it has %" PRId64 " lines, not 1 to %" PRIu32, values[0],
                    source->layout.max_pairs);
    case FAULT_COORDINATE:
        return FAIL("a coordinate is not finite");
    default:
        assert(fault->cause == FAULT_TERM && values[0] >= 0 && values[0] < TERM_COUNT);
        return FAIL("its %s, %g, is %s", terms[values[0]], real_of(values[1]),
                    isfinite(real_of(values[1])) ? "negative" : "not finite");
    }
}

bool decoder_fail(const decoder *self, record_kind kind, const record_fault *fault)
{
    const reader *source = self->input.source;
    const record_totals *before = &self->chunk.before;
    bool is_prompt = kind == RECORD_PROMPT;
    (void)describe_cause(source, fault);
    const char *column_path =
        is_prompt && fault->cause == FAULT_TERM ? self->columns[fault->values[0]].file.path : NULL;
    return FAIL("%s, %s %" PRIu64 " (from 0): %s", column_path ? column_path : source->file.path,
                is_prompt ? "prompt" : "delayed event",
                (is_prompt ? before->prompts : before->delayed) + fault->number, failure_message());
}
