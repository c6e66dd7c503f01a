/* A log as NVIDIA's compiler writes it, which no device of a test machine may do. */
#include "function/build_log.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
    const char source[] = "#define SKL_GPU 1\n"
                          "#line 1 \"source\"\n"
                          "\n"
                          "uint f_skl0123456789(uint x) { return misspelt; }\n"
                          "#line 1 \"identity\"\n"
                          "nought";
    const char log[] = "<kernel>:4:39: error: in f_skl0123456789 or g_skl12\n"
                       "<kernel>:6:1: error\n"
                       "<kernel>:1:9: note";
    const char expected[] = "source:2:39: error: in f or g_skl12\n"
                            "identity:1:1: error\n"
                            "prelude:1:9: note";
    text translated = {0};
    build_log_translate(log, source, &translated);
    puts(text_string(&translated));
    int differs = strcmp(text_string(&translated), expected) != 0;
    text_free(&translated);
    return differs;
}
