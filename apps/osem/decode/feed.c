/* The feed has two chunk vectors. feed_take finishes the read into one and gives it to the caller,
 * and then starts to read the next chunk into the other. So between calls at most one vector is
 * acquired, and threads are writing to it; it is never the one that the caller has. If the caller
 * then asks for another chunk than it announced, the read ahead is dropped. */
#include "feed.h"

#include "vectors.h"

#include <assert.h>
#include <stdlib.h>

/* Each device's parts of both chunks are in pinned memory, which is slow to allocate, so they are
 * kept small. Pieces are small enough to keep all threads busy. */
enum { MAX_PART_BYTES = 16 << 20, PIECE_BYTES = 512 << 10 };

/* All parts are equally long, so that the last chunk too gives each device its share. The slots of
 * a chunk have 32-bit numbers. */
static void cut_file(feed *self, uint64_t max_records)
{
    const reader *source = self->source;
    uint64_t size = source->layout.size, spacing = source->min_record_length;
    max_records =
        min_of(min_of(max_records, UINT32_MAX / self->devices), divide_up(MAX_PART_BYTES, size));
    uint64_t chunks = divide_up(source->length, self->devices * max_records * spacing);
    self->part_length = divide_up(source->length, self->devices * chunks);
    self->chunk_count = divide_up(source->length, self->devices * self->part_length);
    self->capacity = (uint32_t)divide_up(self->part_length, spacing);
    self->part_words = PART_HEADER_WORDS + divide_up(self->capacity * size, sizeof(uint64_t));
    self->piece_length = divide_up(PIECE_BYTES, size) * spacing;
    self->pieces_per_part = divide_up(self->part_length, self->piece_length);
}

bool feed_open(feed *self, skl_context *context, const reader *source, uint64_t max_records)
{
    *self = (feed){.source = source,
                   .devices = (uint64_t)skl_device_count(context),
                   .local_devices = (uint64_t)skl_local_device_count(context)};
    cut_file(self, max_records);
    uint64_t up_to_own = 0;
    bool ok =
        mpi_ok(MPI_Scan(&self->local_devices, &up_to_own, 1, MPI_UINT64_T, MPI_SUM, job_ranks()));
    self->first_device = up_to_own - self->local_devices;
    self->piece_counts = allocate(self->local_devices * self->pieces_per_part,
                                  sizeof *self->piece_counts, "reading events");
    return all_ok(ok && self->piece_counts) &&
           create_per_device(context, "ulong", self->part_words, &self->chunks[0]) &&
           create_per_device(context, "ulong", self->part_words, &self->chunks[1]);
}

/* Where a piece's records go: after the room for as many as the pieces before it can have. */
static uint8_t *place_of_piece(const feed *self, uint64_t device, uint64_t piece)
{
    uint64_t records = piece * self->piece_length / self->source->min_record_length;
    return (uint8_t *)(self->words + device * self->part_words + PART_HEADER_WORDS) +
           records * self->source->layout.size;
}

static bool read_piece(void *state, uint64_t number)
{
    feed *self = state;
    uint64_t device = number / self->pieces_per_part, piece = number % self->pieces_per_part;
    uint64_t part = self->number * self->devices + self->first_device + device;
    uint64_t first = part * self->part_length + piece * self->piece_length;
    uint64_t end = min_of(min_of(first + self->piece_length, (part + 1) * self->part_length),
                          self->source->length);
    self->piece_counts[number] = 0;
    return first >= end ||
           reader_load(self->source, first, end, place_of_piece(self, device, piece),
                       &self->piece_counts[number]);
}

/* A piece of a text file may have fewer records than it has room for. This moves a part's records
 * together, and writes their number in its header. */
static void close_gaps(const feed *self, uint64_t device)
{
    size_t size = self->source->layout.size, total = 0;
    for (uint64_t piece = 0; piece < self->pieces_per_part; piece++) {
        size_t count = self->piece_counts[device * self->pieces_per_part + piece];
        uint8_t *from = place_of_piece(self, device, piece);
        uint8_t *to = place_of_piece(self, device, 0) + total * size;
        if (to != from)
            memmove(to, from, count * size);
        total += count;
    }
    assert(total <= self->capacity);
    self->words[device * self->part_words] = total;
}

/* These two fail on this rank alone. */

static bool start_reading(feed *self, uint64_t number, skl_vector *target)
{
    assert(!self->target);
    skl_part part;
    if (!skelter_ok(skl_vector_acquire(target, SKL_WRITE, &part)))
        return false;
    self->target = target;
    self->number = number;
    self->words = part.data;
    team_start(&self->team, self->local_devices * self->pieces_per_part, read_piece, self);
    return true;
}

static bool finish_reading(feed *self)
{
    bool ok = team_finish(&self->team);
    for (uint64_t device = 0; ok && device < self->local_devices; device++)
        close_gaps(self, device);
    skl_status released = skl_vector_release(self->target);
    self->target = NULL;
    return ok && skelter_ok(released);
}

/* Ends a read ahead whose chunk is not wanted. If that read has failed, its message must not
 * replace that of an earlier failure. */
static void abandon_reading(feed *self)
{
    char earlier[FAILURE_CAPACITY];
    memcpy(earlier, failure_message(), sizeof earlier);
    if (self->target && !finish_reading(self))
        failure_describe("%s", earlier);
}

bool feed_take(feed *self, uint64_t number, uint64_t next, skl_vector **chunk)
{
    double start = MPI_Wtime();
    if (self->number != number)
        abandon_reading(self);
    bool ok = self->target || start_reading(self, number, self->chunks[0]);
    *chunk = self->target;
    ok = ok && finish_reading(self);
    /* Even after a failure, as all ranks must acquire a vector that any of them writes. */
    if (next < self->chunk_count) {
        skl_vector *other = *chunk == self->chunks[0] ? self->chunks[1] : self->chunks[0];
        ok = start_reading(self, next, other) && ok;
    }
    ok = all_ok(ok);
    self->waited += MPI_Wtime() - start;
    return ok;
}

void feed_close(feed *self)
{
    abandon_reading(self);
    discard(&self->chunks[0]);
    discard(&self->chunks[1]);
    free(self->piece_counts);
    *self = (feed){0};
}
