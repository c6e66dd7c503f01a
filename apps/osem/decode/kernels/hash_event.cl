/* XXH3's 64-bit hash of an event's 36 bytes, with the event's index as its seed.
 *
 * For this length, the specification takes four runs of 16 bytes: the first two, and the last two.
 * Each is keyed with 16 bytes of the secret and with the seed, and its halves are multiplied. */

static ulong mix_run(const uint *words, ulong2 secret, ulong seed)
{
    ulong low = upsample(words[1], words[0]) ^ (secret.x + seed);
    ulong high = upsample(words[3], words[2]) ^ (secret.y - seed);
    return low * high ^ mul_hi(low, high);
}

static ulong hash_event(skl_pet_event event, ulong position, ulong first_index, ulong8 secret)
{
    union {
        skl_pet_event event;
        uint words[9];
    } bits = {event};
    ulong seed = first_index + position;
    ulong hash = sizeof bits * 0x9E3779B185EBCA87UL + mix_run(bits.words, secret.s01, seed) +
                 mix_run(bits.words + 5, secret.s23, seed) +
                 mix_run(bits.words + 4, secret.s45, seed) +
                 mix_run(bits.words + 1, secret.s67, seed);
    hash = (hash ^ hash >> 37) * 0x165667919E3779F9UL;
    return hash ^ hash >> 32;
}
