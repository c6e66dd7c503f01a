/* Copies the first and the last `count` words of another device's outbox. */
__kernel void skl_read_ends(__global const uint *outbox, ulong length, __global uint *to,
                            uint count)
{
    for (uint i = 0; i < count; i++) {
        to[i] = outbox[i];
        to[count + i] = outbox[length - count + i];
    }
}
