#include "labels.h"

#include <string.h>

enum { COLUMNS = 5, ROWS = 7, DOT = 2, INK = 128 };

static const char characters[] = "LRPAISxyz+-";

/* clang-format off */
static const char *const shapes[ROWS] = {
    "#.... ####. ####. .###. .###. .#### ..... ..... ..... ..... .....",
    "#.... #...# #...# #...# ..#.. #.... #...# #...# ##### ..#.. .....",
    "#.... #...# #...# #...# ..#.. #.... .#.#. #...# ...#. ..#.. .....",
    "#.... ####. ####. ##### ..#.. .###. ..#.. #...# ..#.. ##### #####",
    "#.... #.#.. #.... #...# ..#.. ....# .#.#. .#### .#... ..#.. .....",
    "#.... #..#. #.... #...# ..#.. ....# #...# ....# ##### ..#.. .....",
    "##### #...# #.... #...# .###. ####. ..... .###. ..... ..... .....",
};
/* clang-format on */

static bool has_ink(char character, int x, int y)
{
    int place = (int)(strchr(characters, character) - characters);
    int column = x / DOT - 1, row = y / DOT - 1;
    return column >= 0 && column < COLUMNS && row >= 0 && row < ROWS &&
           shapes[row][place * (COLUMNS + 1) + column] == '#';
}

void label_draw(picture *canvas, const char *text, int left, int top)
{
    for (; *text; text++, left += LABEL_WIDTH) {
        for (int y = 0; y < LABEL_HEIGHT; y++) {
            for (int x = 0; x < LABEL_WIDTH; x++) {
                int64_t row = top + y, column = left + x;
                if (row >= 0 && row < canvas->height && column >= 0 && column < canvas->width)
                    canvas->pixels[row * canvas->width + column] = has_ink(*text, x, y) ? INK : 0;
            }
        }
    }
}
