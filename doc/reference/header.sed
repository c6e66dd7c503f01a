# Shows Doxygen an SKL_STRUCT as the struct that it declares. If Doxygen expanded the macro itself,
# it would drop the comments on the fields.
/^SKL_STRUCT\(/,/^\}\);/ {
    s/^SKL_STRUCT\(([a-z_]+), \{/struct \1 {/
    s/^\}\);/};/
}
