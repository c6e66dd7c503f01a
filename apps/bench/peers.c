#include "peers.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PEERS = 16, NAME_CAPACITY = 32, VERSION_CAPACITY = 96 };

/* The first round also warms the device up, which would count against the first form. */
enum { CHOOSING_ROUNDS = 2 };

typedef struct {
    char name[NAME_CAPACITY], version[VERSION_CAPACITY];
    const char *form;
} peer_note;

static peer_note notes[MAX_PEERS];

/* Starts an empty note for a new name. */
static peer_note *note_of(const char *peer)
{
    char name[NAME_CAPACITY] = "";
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(peer, "-"), peer);
    size_t index = 0;
    while (index < MAX_PEERS && notes[index].name[0] && strcmp(notes[index].name, name) != 0)
        index++;
    assert(index < MAX_PEERS);
    memcpy(notes[index].name, name, sizeof name);
    return &notes[index];
}

void bench_note_version(const char *peer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note_of(peer)->version, VERSION_CAPACITY, format, arguments);
    va_end(arguments);
}

bool bench_choose_form(const bench_side *side, int *form, int first, int last,
                       const char *const *names)
{
    double least_seconds = INFINITY;
    int fastest = first;
    for (int round = 0; round < CHOOSING_ROUNDS && last > first; round++)
        for (*form = first; *form <= last; ++*form) {
            double seconds = 0;
            BENCH_TRY(bench_best_seconds(side, &seconds));
            if (seconds < least_seconds) {
                least_seconds = seconds;
                fastest = *form;
            }
        }
    *form = fastest;
    note_of(side->name)->form = names[fastest];
    return true;
}

const char *peer_version(const char *peer)
{
    const char *version = note_of(peer)->version;
    return version[0] ? version : NULL;
}

const char *peer_form(const char *peer)
{
    return note_of(peer)->form;
}

void peers_forget_forms(void)
{
    for (size_t index = 0; index < MAX_PEERS; index++)
        notes[index].form = NULL;
}
