#include "isotope.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

/* The name's letters and then its digits, so that "F-18" and "18F" both become "F18". */
static isotope_name spell(const char *name)
{
    isotope_name plain = {""};
    size_t length = 0;
    for (int digits = 0; digits < 2; digits++)
        for (const unsigned char *at = (const unsigned char *)name;
             *at && length + 1 < sizeof plain.text; at++)
            if (digits ? isdigit(*at) : isalpha(*at))
                plain.text[length++] = (char)*at;
    return plain;
}

bool isotope_is_named(const skl_pet_isotope *isotope, const char *name)
{
    return strcasecmp(spell(isotope->name).text, spell(name).text) == 0;
}

bool isotope_find(const char *name, const skl_pet_isotope **found)
{
    failure_describe("--isotope %s is not one of", name);
    for (uint32_t index = 0; (*found = skl_pet_isotope_at(index)); index++) {
        if (isotope_is_named(*found, name))
            return true;
        failure_describe("%s%s %s", failure_message(), index > 0 ? "," : "", (*found)->name);
    }
    return false;
}

/* The reader has understood this header already, so a failure here could only hide a warning. */
isotope_name isotope_of_scan(const reader *file, const char *events_path)
{
    static const char *const mmr_keys[] = {"isotope name", NULL};
    bool is_castor = file->format == &castor_format;
    const char *path = is_castor ? events_path : file->header_path;
    isotope_name named = {""};
    input header;
    if (!path || !input_open(&header, path))
        return named;
    key_list keys;
    if (is_castor ? keys_read(&header, &keys) : keys_read_interfile(&header, mmr_keys, &keys)) {
        const char *text = keys_text(&keys, is_castor ? "Isotope" : mmr_keys[0]);
        if (text && !keys_match(text, "unknown"))
            (void)snprintf(named.text, sizeof named.text, "%s", text);
    }
    keys_free(&keys);
    input_close(&header);
    return named;
}
