# The shallow water example, sequentially and in another form: each face between two cells has a
# flux, which one cell loses and the other gains. It prints the time, and h, hu and hv of one cell.

# The physical flux of a field, where `across` is the momentum through the face.
function flux(field, cell, across,    h) {
    h = q[cell]
    return q[field * N + cell] * q[across * N + cell] / h + (field == across ? 4.905 * h * h : 0)
}

# Lax and Friedrichs: the mean of both fluxes, and a diffusion of a quarter of the difference.
function cross(left, right, across,    field, moved) {
    for (field = 0; field < 3; field++) {
        moved = dt * (flux(field, left, across) + flux(field, right, across)) / 2
        moved += (q[field * N + left] - q[field * N + right]) / 4
        change[field * N + left] -= moved
        change[field * N + right] += moved
    }
}

function fastest(    cell, field, speed, most) {
    for (cell = 0; cell < N; cell++)
        for (field = 1; field < 3; field++) {
            speed = sqrt((q[field * N + cell] / q[cell]) ^ 2) + sqrt(9.81 * q[cell])
            most = speed > most ? speed : most
        }
    return most
}

BEGIN {
    W = 96; H = 48; N = W * H
    for (i = 0; i < 3 * N; i++)
        q[i] = i < N ? 1 + 25 / (25 + (i % W - 30) ^ 2 + (int(i / W) - 20) ^ 2) : 0
    for (step = 0; step < 60; step++) {
        time += dt = 0.45 / fastest()
        for (y = 0; y < H; y++)
            for (x = 0; x < W; x++) {
                cross(y * W + x, y * W + (x + 1) % W, 1)
                cross(y * W + x, (y + 1) % H * W + x, 2)
            }
        for (i = 0; i < 3 * N; i++) {
            q[i] += change[i]
            change[i] = 0
        }
    }
    gauge = 33 * W + 45
    printf "%.15f %.15f %.15f %.15f\n", time, q[gauge], q[N + gauge], q[2 * N + gauge]
}
