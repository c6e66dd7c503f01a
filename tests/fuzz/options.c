/* Any option string is refused with a message, or gives values that parse again to themselves. */
#include "base/options.h"
#include "base/text.h"
#include "target.h"

static void require_round_trip(const options *parsed, option_id id)
{
    const char *value = options_get(parsed, id);
    const char *quote = strchr(value, '"') ? "'" : "\"";
    if (strstr(value, quote))
        return;
    text pair = {0};
    options again;
    text_format(&pair, "%s=%s%s%s", skl_option_name((int)id), quote, value, quote);
    require(options_parse(text_string(&pair), &again) == SKL_OK, "a value in force is valid");
    require(options_is(&again, id, value), "quotes keep a value as it is");
    options_free(&again);
    text_free(&pair);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *string = as_string(data, size);
    options parsed;
    message_buffer()[0] = '\0';
    skl_status status = options_parse(string, &parsed);
    require(status == SKL_OK || (status == SKL_ERR_ARGUMENT && *skl_error_message()),
            "a refusal has a message");
    require(options_number(&parsed, OPTION_CHUNK) > 0, "chunks are not empty");
    for (option_id id = 0; id < OPTION_COUNT; id++)
        require_round_trip(&parsed, id);
    options_free(&parsed);
    free(string);
    return 0;
}
