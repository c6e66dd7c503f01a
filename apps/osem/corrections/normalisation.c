#include "normalisation.h"

#include <stdlib.h>

bool normalisation_open_data(key_list *keys, const char *key, normalisation *self, input *data)
{
    if (!keys_require(keys, key))
        return false;
    self->data_path = path_beside(keys->path, keys_text(keys, key), "");
    return (self->data_path && input_open(data, self->data_path)) ||
           FAIL("%s: %s", keys->path, failure_message());
}

void normalisation_free(normalisation *self)
{
    free(self->values);
    free(self->data_path);
    self->values = NULL;
    self->data_path = NULL;
}
