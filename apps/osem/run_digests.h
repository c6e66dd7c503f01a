/* The digests by which a run recognises its own checkpoint. Nothing here communicates.
 *
 * A checkpoint has a digest of the input and one of the options. They cover the values that the
 * reconstruction uses, not the words that were typed. A command accepts several pairs of digests,
 * for the two reasons below. */
#ifndef OSEM_RUN_DIGESTS_H
#define OSEM_RUN_DIGESTS_H

#include "run.h"

/* Earlier releases misread some commands, and so reconstructed with other values. */
enum {
    RIGHT,   /* all of the checkpoint's updates used the right values */
    MISREAD, /* an earlier release wrote it */

    /* It went on from a misread one with the right values. It has digests of its own, so that every
     * resumption warns of it, and no other command takes it. */
    CORRECTED,
    CHECKPOINT_KINDS
};

/* The default number of pairs for the sensitivity depends on the devices, and earlier releases
 * always took skl_pet_least_sample. So a command that names no number accepts any default. */
enum { PAIR_CHOICES = 3, DIGEST_COUNT = PAIR_CHOICES * CHECKPOINT_KINDS };

/* The first choice is this run's own. */
void list_pair_choices(const run *self, uint64_t pairs[PAIR_CHOICES]);

/* Element choice * CHECKPOINT_KINDS + kind is for that choice of pairs and kind of checkpoint. */
void list_digests(const run *self, const uint64_t pairs[PAIR_CHOICES],
                  checkpoint_digests all[DIGEST_COUNT]);

/* For a checkpoint that is not RIGHT: tells the user what its first updates ignored. */
void warn_of_wrong_updates(const run *self);

#endif
