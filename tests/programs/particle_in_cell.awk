# apps/examples/particle_in_cell.c as one sequential loop, with the charge as a hat function. Prints
# the mean energy, the rise of the field, and how often a particle changed between the thirds of the
# line that three ranks hold.
function third(at) {
    return at < 22 ? 0 : at < 43 ? 1 : 2
}

BEGIN {
    cells = 64; n = 8192; dt = 0.2; wave = 2 * atan2(0, -1) / cells
    for (i = 0; i < n; i++) {
        x[i] = (2 * i + 1) * cells / (2 * n)
        x[i] += 0.3 * sin(wave * x[i])
        v[i] = 10 * (i % 2) - 5
        crossings += third(x[i]) != int(3 * i / n)
    }
    for (step = 0; step < 20; step++) {
        for (j = 0; j < cells; j++)
            density[j] = 0
        for (i = 0; i < n; i++)
            for (j = int(x[i]); j <= int(x[i]) + 1; j++)
                density[j % cells] += (1 - (j > x[i] ? j - x[i] : x[i] - j)) * cells / n
        mean = running = 0
        for (j = 0; j < cells; j++) {
            field[j] = running += 1 - density[j]
            mean += running / cells
        }
        for (i = 0; i < n; i++) {
            before = third(x[i])
            v[i] += (mean - field[int(x[i])]) * dt
            x[i] = (x[i] + v[i] * dt + cells) % cells
            crossings += third(x[i]) != before
        }
    }
    for (i = 0; i < n; i++)
        energy += v[i] ^ 2 / (2 * n)
    printf "%.14f %.14f %d\n", energy, field[16] - field[0], crossings
}
