/* Pieces are handed out in rising order, so every piece before one that fails is done too. Which
 * failure is reported therefore does not depend on the threads' timing. */
#include "threads.h"

#include <sched.h>
#include <stdio.h>

static void *work_on_pieces(void *team)
{
    thread_team *self = team;
    pthread_mutex_lock(&self->lock);
    while (self->next < self->end) {
        uint64_t piece = self->next++;
        pthread_mutex_unlock(&self->lock);
        bool ok = self->work(self->state, piece);
        pthread_mutex_lock(&self->lock);
        if (!ok && piece < self->end) {
            self->end = piece;
            self->has_failed = true;
            (void)snprintf(self->message, sizeof self->message, "%s", failure_message());
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static int usable_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : MAX_THREADS;
}

void team_start(thread_team *self, uint64_t pieces, piece_worker *work, void *state)
{
    *self = (thread_team){work, state, .lock = PTHREAD_MUTEX_INITIALIZER, .end = pieces};
    int cpus = usable_cpus();
    /* The work of a thread that cannot start falls to the others, or to team_finish. */
    while (self->thread_count < MAX_THREADS && self->thread_count < cpus &&
           (uint64_t)self->thread_count < pieces &&
           pthread_create(&self->threads[self->thread_count], NULL, work_on_pieces, self) == 0)
        self->thread_count++;
}

bool team_finish(thread_team *self)
{
    work_on_pieces(self);
    while (self->thread_count > 0)
        pthread_join(self->threads[--self->thread_count], NULL);
    return !self->has_failed || FAIL("%s", self->message);
}
