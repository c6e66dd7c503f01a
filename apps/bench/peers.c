#include "peers.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PEERS = 16, NAME_CAPACITY = 32, VERSION_CAPACITY = 96 };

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

void peer_note_form(const char *peer, const char *form)
{
    note_of(peer)->form = form;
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
