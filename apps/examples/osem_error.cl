/* Adds one event to the error image c. It follows osem_path.cl. */
void add_atomically(__global float *sum, float term)
{
    volatile __global int *bits = (volatile __global int *)sum;
    int old;
    do
        old = *bits;
    while (atomic_cmpxchg(bits, old, as_int(as_float(old) + term)) != old);
}

void compute_c(event line, __global const float *f, __global float *c)
{
    float projection = 0;
    for (path walk = start_path(line); next_piece(&walk);)
        projection += f[walk.voxel] * walk.length;
    for (path walk = start_path(line); projection > 0 && next_piece(&walk);)
        add_atomically(&c[walk.voxel], walk.length / projection);
}
