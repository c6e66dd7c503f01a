/* A chunk goes through up to three skeletons:
 *
 *   scan     gives each slot the last time before it and the number of events up to it. It is
 *            needed only for frames.
 *   filter   keeps the numbers of the slots that hold the wanted records, in order.
 *   map      decodes and checks the record in each of these slots.
 *
 * The scan and the filter serve every format, by branches that all work-items take alike. */
#include "decoder.h"

#include "vectors.h"

#include <assert.h>
#include <stdlib.h>

#define BY_VALUE(variable) skl_value(&(variable), sizeof(variable))

_Static_assert(sizeof(record_fault) <= sizeof(skl_pet_event), "a fault takes its event's place");
_Static_assert(sizeof(record_totals) == sizeof(uint64_t[4]), "a vector of them is one of ulong4");
_Static_assert(sizeof(decode_outcome) == sizeof(uint32_t[2]), "a vector of them is one of uint2");
_Static_assert(sizeof(crystal_entry) == sizeof(uint64_t[2]), "the devices read two words");

/* ---- Set-up ----------------------------------------------------------------------------- */

/* Chooses the number of records in a device's part of a chunk, the same on all ranks. A GPU needs
 * millions to hide the waits between kernels. A CPU gains nothing from more than fit in its caches.
 * A part takes a 64th of a device's memory at most: it must fit in the tenth that the PET library
 * leaves free, which several ranks may have to share. */
static bool choose_part_size(skl_context *context, const reader *source, uint64_t memory,
                             uint64_t *records)
{
    enum { ON_GPU = 1 << 22, ON_CPU = 1 << 17, MIN_RECORDS = 1 << 12, SHARE_OF_DEVICE = 64 };
    enum { WORKING_BYTES = 128 }; /* a record's totals, slots, terms, event and crystals */
    uint64_t whole = 0;
    const char *type = "";
    if (!all_ok(skelter_ok(skl_device_limit(context, "global_memory", &whole)) &&
                skelter_ok(skl_device_property(context, 0, "type", &type))))
        return false;
    uint64_t bytes = min_of(whole / SHARE_OF_DEVICE, memory > 0 ? memory : UINT64_MAX);
    uint64_t fitting = bytes / (2 * (uint64_t)source->layout.size + WORKING_BYTES);
    *records = min_of(fitting > MIN_RECORDS ? fitting : MIN_RECORDS,
                      strcmp(type, "cpu") == 0 ? ON_CPU : ON_GPU);
    return mpi_ok(MPI_Allreduce(MPI_IN_PLACE, records, 1, MPI_UINT64_T, MPI_MIN, job_ranks()));
}

/* A kernel needs an argument also for a table that the scanner lacks. */
static bool make_table(skl_context *context, const char *type, uint64_t count, const void *values,
                       skl_vector **table)
{
    return skelter_ok(skl_vector_create(context, type, values ? count : 1, table)) &&
           skelter_ok(skl_vector_distribute(*table, SKL_COPY)) &&
           (!values || skelter_ok(skl_vector_write(*table, 0, count, values)));
}

static bool copy_scanner(decoder *self, const scanner *machine)
{
    skl_context *context = self->functions.context;
    uint64_t crystals = machine->crystal_count;
    self->sizes = scanner_table_sizes(machine);
    return make_table(context, "float", 3 * crystals, machine->crystals, &self->crystals) &&
           make_table(context, "uint", 2 * (uint64_t)machine->sinogram_bins, machine->sinogram,
                      &self->sinogram) &&
           make_table(context, "uint", 2 * (uint64_t)machine->ring_pair_count, machine->ring_pairs,
                      &self->ring_pairs) &&
           make_table(context, "ulong", 2 * crystals, machine->addresses, &self->addresses);
}

static bool open_columns(decoder *self)
{
    for (int role = 0; role < TERM_COUNT; role++) {
        const char *path = self->settings.columns[role];
        if (path && !column_open(&self->columns[role], path))
            return false;
    }
    return true;
}

/* The file's records stay on the devices if they take a 16th of each one's memory at most. With a
 * chunk's 64th, that still fits in the tenth that the PET library leaves free. */
static bool prepare_to_keep(decoder *self)
{
    enum { SHARE_OF_DEVICE = 16 };
    const feed *input = &self->input;
    uint64_t whole = 0, limit = self->settings.memory;
    if (!all_ok(skelter_ok(skl_device_limit(self->functions.context, "global_memory", &whole))))
        return false;
    if (input->chunk_count * input->part_words * sizeof(uint64_t) >
        min_of(whole / SHARE_OF_DEVICE, limit > 0 ? limit : UINT64_MAX))
        return true;
    self->kept = allocate(input->chunk_count, sizeof(skl_vector *), "the file's index");
    return all_ok(self->kept != NULL);
}

bool decoder_open(decoder *self, skl_context *context, const reader *source,
                  const decoder_settings *settings)
{
    *self = (decoder){.settings = *settings,
                      .functions = {context, .encoding = source->layout.encoding}};
    const feed *input = &self->input;
    uint64_t max_records = 0;
    self->host_outcomes =
        allocate((uint64_t)skl_device_count(context), sizeof *self->host_outcomes, "decoding");
    return all_ok(self->host_outcomes && open_columns(self)) &&
           skelter_ok(SKL_DEFINE(context, skl_pet_event)) &&
           choose_part_size(context, source, settings->memory, &max_records) &&
           feed_open(&self->input, context, source, max_records) &&
           (!settings->keeps_records || prepare_to_keep(self)) &&
           sampler_open(&self->sample, context) && copy_scanner(self, source->scanner) &&
           skelter_ok(skl_index_view(context, input->devices * input->capacity, &self->slots)) &&
           create_per_device(context, "ulong4", settings->tracks_times ? input->capacity : 1,
                             &self->running_totals) &&
           create_per_device(context, "float", 1, &self->no_terms) &&
           create_per_device(context, "uint2", 1, &self->outcomes);
}

static void unload(loaded_chunk *chunk)
{
    discard(&chunk->of_kind[RECORD_PROMPT]);
    discard(&chunk->of_kind[RECORD_DELAYED]);
    for (int role = 0; role < TERM_COUNT; role++)
        discard(&chunk->terms[role]);
}

void decoder_close(decoder *self)
{
    unload(&self->chunk);
    skl_vector **vectors[] = {&self->crystals,  &self->sinogram, &self->ring_pairs,
                              &self->addresses, &self->slots,    &self->running_totals,
                              &self->no_terms,  &self->outcomes};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        discard(vectors[k]);
    for (int role = 0; role < TERM_COUNT; role++)
        column_close(&self->columns[role]);
    for (uint64_t number = 0; self->kept && number < self->input.chunk_count; number++)
        discard(&self->kept[number]);
    free(self->kept);
    sampler_close(&self->sample);
    feed_close(&self->input);
    functions_free(&self->functions);
    free(self->host_outcomes);
    *self = (decoder){0};
}

/* ---- Loading a chunk -------------------------------------------------------------------- */

static bool select_slots(decoder *self, record_selection wanted, skl_vector **slots)
{
    return functions_need(&self->functions, IS_SELECTED) &&
           skelter_ok(skl_filter(self->functions.at[IS_SELECTED], self->slots,
                                 SKL_ARGS(skl_own(self->chunk.records),
                                          BY_VALUE(self->input.source->layout), BY_VALUE(wanted),
                                          skl_own(self->running_totals)),
                                 slots));
}

static bool select_kind(decoder *self, record_kind kind, uint64_t *count)
{
    skl_vector **slots = &self->chunk.of_kind[kind];
    bool ok =
        kind == RECORD_DELAYED && !self->input.source->has_delayed
            ? skelter_ok(skl_vector_create(self->functions.context, "ulong", 0, slots))
            : select_slots(self, (record_selection){.capacity = self->input.capacity, .kind = kind},
                           slots);
    *count += ok ? skl_vector_length(*slots) : 0;
    return ok;
}

static bool find_running_totals(decoder *self, record_totals *totals)
{
    function_set *functions = &self->functions;
    skl_vector *each = NULL;
    record_totals last;
    bool ok =
        functions_need(functions, TOTALS_OF_RECORD) && functions_need(functions, JOIN_TOTALS) &&
        skelter_ok(skl_map_view(functions->at[TOTALS_OF_RECORD], self->slots,
                                SKL_ARGS(skl_own(self->chunk.records),
                                         BY_VALUE(self->input.source->layout),
                                         skl_uint(self->input.capacity),
                                         skl_uint(totals->first_time), skl_uint(totals->last_time)),
                                &each)) &&
        skelter_ok(
            skl_scan_inclusive(functions->at[JOIN_TOTALS], each, NULL, self->running_totals)) &&
        skelter_ok(skl_vector_read(self->running_totals, skl_vector_length(each) - 1, 1, &last));
    discard(&each);
    if (ok) {
        totals->first_time = last.first_time;
        totals->last_time = last.last_time;
    }
    return ok;
}

/* Takes a chunk from the devices if it has been kept, and otherwise from the file. A chunk that is
 * to be kept is copied by a map, so that the copy takes no host memory. */
static bool take_records(decoder *self, uint64_t number, uint64_t next)
{
    skl_vector **records = &self->chunk.records, **kept = self->kept ? &self->kept[number] : NULL;
    if (kept && *kept) {
        *records = *kept;
        return true;
    }
    return feed_take(&self->input, number, next, records) &&
           (!kept || (functions_need(&self->functions, COPY_WORD) &&
                      skelter_ok(skl_vector_create_like(*records, "ulong", kept)) &&
                      skelter_ok(skl_map(self->functions.at[COPY_WORD], *records, NULL, *kept))));
}

bool decoder_load(decoder *self, uint64_t number, uint64_t next, record_totals *totals)
{
    assert(number < self->input.chunk_count);
    unload(&self->chunk);
    self->chunk.before = *totals;
    return take_records(self, number, next) && select_kind(self, RECORD_PROMPT, &totals->prompts) &&
           select_kind(self, RECORD_DELAYED, &totals->delayed) &&
           (!self->settings.tracks_times || find_running_totals(self, totals));
}

/* ---- Decoding a selection --------------------------------------------------------------- */

static record_selection describe(const decoder *self, const event_selection *wanted)
{
    record_selection selection = {.first_index = wanted->first_index,
                                  .capacity = self->input.capacity,
                                  .kind = wanted->kind,
                                  .has_frame = wanted->frame != NULL,
                                  .is_sampled = wanted->is_sampled,
                                  .flips_tof = self->settings.flips_tof};
    if (wanted->frame)
        selection.frame = *wanted->frame;
    for (int role = 0; role < TERM_COUNT; role++)
        selection.has_column[role] = wanted->kind == RECORD_PROMPT && self->columns[role].file.path;
    return selection;
}

/* A prompt's terms go to the device that has its record. */
static bool load_terms(decoder *self, const record_selection *selection,
                       skl_vector *terms[TERM_COUNT])
{
    loaded_chunk *chunk = &self->chunk;
    for (int role = 0; role < TERM_COUNT; role++) {
        if (selection->has_column[role] && !chunk->terms[role] &&
            !column_load(&self->columns[role], chunk->before.prompts, chunk->of_kind[RECORD_PROMPT],
                         &chunk->terms[role]))
            return false;
        terms[role] = selection->has_column[role] ? chunk->terms[role] : self->no_terms;
    }
    return true;
}

static bool decode_slots(decoder *self, record_selection selection, skl_vector *slots,
                         const decoded_events *result)
{
    static const decode_outcome no_outcome = {.first_bad = UINT32_MAX};
    const reader *source = self->input.source;
    skl_vector *terms[TERM_COUNT], *positions = NULL;
    bool ok =
        load_terms(self, &selection, terms) && functions_need(&self->functions, DECODE_EVENT) &&
        skelter_ok(skl_vector_fill(self->outcomes, &no_outcome, sizeof no_outcome)) &&
        skelter_ok(skl_index_view_like(slots, &positions)) &&
        skelter_ok(skl_zip(
            self->functions.at[DECODE_EVENT], slots, positions,
            SKL_ARGS(skl_each(result->crystals), skl_own(self->chunk.records),
                     BY_VALUE(source->layout), BY_VALUE(selection), skl_own(self->running_totals),
                     BY_VALUE(self->sizes), skl_whole(self->crystals), skl_whole(self->sinogram),
                     skl_whole(self->ring_pairs), skl_whole(self->addresses),
                     skl_real(source->duration), skl_real(source->tof_range), skl_real(MM_PER_PS),
                     skl_own(terms[TERM_TOF]), skl_own(terms[TERM_MULTIPLICATIVE]),
                     skl_own(terms[TERM_ADDITIVE]),
                     skl_own_first(self->chunk.of_kind[RECORD_PROMPT]), skl_own(self->outcomes),
                     skl_own(self->sample.events), skl_own(self->sample.positions)),
            result->events));
    discard(&positions);
    return ok;
}

/* Devices hold the records in the file's order, so the first device with a fault has the first
 * one. */
static bool report_first_fault(const decoder *self, record_kind kind, skl_vector *events)
{
    for (uint64_t device = 0; device < self->input.devices; device++) {
        uint32_t position = self->host_outcomes[device].first_bad;
        if (position == UINT32_MAX)
            continue;
        union {
            skl_pet_event event;
            record_fault fault;
        } bad;
        return skelter_ok(skl_vector_read(events, position, 1, &bad.event)) &&
               decoder_fail(self, kind, &bad.fault);
    }
    return true;
}

static bool collect_sample(decoder *self, const record_selection *selection)
{
    const feed *input = &self->input;
    bool ok = true;
    sampler_lower_limit(&self->sample, selection->sample_limit);
    for (uint64_t k = 0, device = input->first_device; ok && k < input->local_devices;
         k++, device++)
        ok = sampler_collect(&self->sample, device, self->host_outcomes[device].sample_count,
                             selection->first_index);
    return all_ok(ok);
}

bool decoder_decode(decoder *self, const event_selection *wanted, decoded_events *result)
{
    assert(wanted->kind != RECORD_OTHER && (!wanted->frame || self->settings.tracks_times));
    *result = (decoded_events){0};
    record_selection selection = describe(self, wanted);
    if (wanted->frame && !select_slots(self, selection, &result->framed))
        return false;
    skl_vector *slots = result->framed ? result->framed : self->chunk.of_kind[wanted->kind];
    uint64_t count = skl_vector_length(slots);
    selection.sample_limit = sampler_limit(wanted->first_index + count);

    bool ok = skelter_ok(skl_vector_create_like(slots, "skl_pet_event", &result->events)) &&
              skelter_ok(skl_vector_create_like(slots, "uint2", &result->crystals));
    if (ok && count > 0)
        ok = decode_slots(self, selection, slots, result) &&
             skelter_ok(
                 skl_vector_read(self->outcomes, 0, self->input.devices, self->host_outcomes)) &&
             report_first_fault(self, wanted->kind, result->events) &&
             (!wanted->is_sampled || collect_sample(self, &selection));
    return ok;
}

bool decoder_count(decoder *self, const event_selection *wanted, uint64_t *count)
{
    skl_vector *framed = NULL;
    if (wanted->frame && !select_slots(self, describe(self, wanted), &framed))
        return false;
    *count = skl_vector_length(framed ? framed : self->chunk.of_kind[wanted->kind]);
    discard(&framed);
    return true;
}

bool decoder_number_terms(decoder *self, const decoded_events *prompts, skl_vector **terms)
{
    assert(self->settings.tracks_times);
    skl_vector *slots = prompts->framed ? prompts->framed : self->chunk.of_kind[RECORD_PROMPT];
    return functions_need(&self->functions, NUMBER_TERM) &&
           skelter_ok(skl_vector_create_like(slots, "uint2", terms)) &&
           skelter_ok(skl_zip(
               self->functions.at[NUMBER_TERM], slots, prompts->events,
               SKL_ARGS(skl_own(self->running_totals), skl_uint(self->input.capacity)), *terms));
}

void decoded_events_free(decoded_events *self)
{
    discard(&self->events);
    discard(&self->crystals);
    discard(&self->framed);
}
