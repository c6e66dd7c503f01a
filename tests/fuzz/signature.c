/* Any source is refused with a message, or gives a signature and a scoped source that only adds to
 * the user's text. */
#include "function/signature.h"
#include "function/preprocess.h"
#include "target.h"

static bool is_subsequence(const char *part, const char *whole)
{
    for (; *part && *whole; whole++)
        part += *part == *whole;
    return !*part;
}

static void require_spelt(const declared_type *type)
{
    require(type->type[0] && memchr(type->type, '\0', sizeof type->type) &&
                memchr(type->declared, '\0', sizeof type->declared),
            "a type is a string");
}

static void read_one_way(const char *source, const char *identity, const uint64_t *regions)
{
    signature read;
    message_buffer()[0] = '\0';
    if (signature_read(source, identity, "_scope", regions, &read) != SKL_OK) {
        require(*skl_error_message(), "a refusal has a message");
    } else {
        require(read.name[0] && strstr(source, read.name), "the name stands in the source");
        require(read.count >= 0 && read.count <= MOST_PARAMETERS, "the count is in range");
        require(is_subsequence(source, text_string(&read.scoped)), "scoping drops nothing");
        require_spelt(&read.result);
        for (int i = 0; i < read.count; i++)
            require_spelt(&read.parameters[i]);
    }
    signature_free(&read);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *source = as_string(data, size);
    token_list tokens;
    text directives = {0};
    require(tokens_read(source, &tokens) == SKL_OK, "any text has tokens");
    size_t count = preprocess_write_regions(&tokens, &directives);
    uint64_t *regions = calloc(count ? count : 1, sizeof *regions);
    require(regions, "there is memory");
    for (size_t i = 0; i < count; i++)
        regions[i] = data[i] & 1;

    read_one_way(source, NULL, NULL);
    read_one_way(source, source + strlen(source) / 2, regions);
    free(regions);
    free(tokens.items);
    text_free(&directives);
    free(source);
    return 0;
}
