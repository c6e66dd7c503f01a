/* Prints the library's options as the table in doc/options.md. */
#include <skelter.h>
#include <stdio.h>

static void print_cell(const char *text)
{
    for (; *text; text++)
        printf(*text == '|' ? "\\%c" : "%c", *text);
}

int main(void)
{
    puts("| option | default | meaning |\n| --- | --- | --- |");
    for (int index = 0; skl_option_name(index); index++) {
        const char *name = skl_option_name(index), *fallback = skl_option_default(name);
        printf("| `%s` | ", name);
        if (*fallback)
            printf("`%s`", fallback);
        printf(" | ");
        print_cell(skl_option_help(name));
        puts(" |");
    }
    return fflush(stdout) != 0;
}
