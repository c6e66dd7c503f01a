/* The specification describes a family of overloads by one prototype over a generic type, such
 * as `gentype fmax(gentype x, float y)`. The table below does the same. A family has the names
 * of its functions, the scalar types and vector widths that the generic type ranges over, and
 * one or more forms. A form has a letter for each parameter:
 *
 *     g   the generic type                  s   its scalar type
 *     v   signed integer of g's shape       u   unsigned integer of g's shape
 *     i   int with g's number of lanes      j   int
 *     p   a pointer to g                    q   a pointer to i
 *     r   a pointer to const s              w   a pointer to s
 *     a   a pointer to volatile g           z   size_t
 *     2, 4, 8, X   unsigned integer of s's size, with 2, 4, 8 or 16 lanes
 *
 * So "gg gs" for fmax stands for fmax(float4, float4), fmax(float4, float), and so on. Result
 * types are not listed: overloads.c gets them from the compiler. */
#include "function/built_ins.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define REALS "float double half"
#define INTEGERS "char uchar short ushort int uint long ulong"

/* The numbers of lanes that a family's generic type may have. */
typedef enum {
    ANY_WIDTH,
    SCALARS_ONLY,
    UP_TO_FOUR,
    THREE_OR_FOUR,
    EVEN_WIDTHS,
    WIDTH_IN_NAME /* as in vstore4 */
} width_rule;

typedef struct {
    const char *names, *scalars, *forms; /* each with spaces between its words */
    width_rule widths;
} family;

static const family families[] = {
    {"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp "
     "exp2 exp10 expm1 fabs floor ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh "
     "sinpi sqrt tan tanh tanpi tgamma trunc degrees radians sign isfinite isinf isnan isnormal "
     "signbit",
     REALS, "g", ANY_WIDTH},
    {"atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder isequal "
     "isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered",
     REALS, "gg", ANY_WIDTH},
    {"fma mad", REALS, "ggg", ANY_WIDTH},
    {"fmax fmin", REALS, "gg gs", ANY_WIDTH},
    {"fract modf sincos", REALS, "gp", ANY_WIDTH},
    {"frexp lgamma_r", REALS, "gq", ANY_WIDTH},
    {"remquo", REALS, "ggq", ANY_WIDTH},
    {"ldexp", REALS, "gi gj", ANY_WIDTH},
    {"pown rootn", REALS, "gi", ANY_WIDTH},
    {"nan", REALS, "u", ANY_WIDTH},
    {"mix", REALS, "ggg ggs", ANY_WIDTH},
    {"step", REALS, "gg sg", ANY_WIDTH},
    {"smoothstep", REALS, "ggg ssg", ANY_WIDTH},
    {"half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt "
     "half_sin half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 native_log "
     "native_log2 native_log10 native_recip native_rsqrt native_sin native_sqrt native_tan",
     "float", "g", ANY_WIDTH},
    {"half_divide half_powr native_divide native_powr", "float", "gg", ANY_WIDTH},
    {"length normalize", REALS, "g", UP_TO_FOUR},
    {"dot distance", REALS, "gg", UP_TO_FOUR},
    {"fast_length fast_normalize", "float", "g", UP_TO_FOUR},
    {"fast_distance", "float", "gg", UP_TO_FOUR},
    {"cross", REALS, "gg", THREE_OR_FOUR},
    {"min max", INTEGERS " " REALS, "gg gs", ANY_WIDTH},
    {"clamp", INTEGERS " " REALS, "ggg gss", ANY_WIDTH},
    {"bitselect", INTEGERS " " REALS, "ggg", ANY_WIDTH},
    {"select", INTEGERS " " REALS, "ggv ggu", ANY_WIDTH},
    {"abs clz ctz popcount", INTEGERS, "g", ANY_WIDTH},
    {"abs_diff add_sat sub_sat hadd rhadd mul_hi rotate", INTEGERS, "gg", ANY_WIDTH},
    {"mad_hi mad_sat", INTEGERS, "ggg", ANY_WIDTH},
    {"upsample", "char uchar short ushort int uint", "gu", ANY_WIDTH},
    {"mul24", "int uint", "gg", ANY_WIDTH},
    {"mad24", "int uint", "ggg", ANY_WIDTH},
    {"shuffle", INTEGERS " " REALS, "g2 g4 g8 gX", EVEN_WIDTHS},
    {"shuffle2", INTEGERS " " REALS, "gg2 gg4 gg8 ggX", EVEN_WIDTHS},
    {"any all", "char short int long", "g", ANY_WIDTH},
    {"atomic_inc atomic_dec", "int uint", "a", SCALARS_ONLY},
    {"atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor", "int uint",
     "ag", SCALARS_ONLY},
    {"atomic_xchg", "int uint float", "ag", SCALARS_ONLY},
    {"atomic_cmpxchg", "int uint", "agg", SCALARS_ONLY},
    {"atom_inc atom_dec", "int uint long ulong", "a", SCALARS_ONLY},
    {"atom_add atom_sub atom_xchg atom_min atom_max atom_and atom_or atom_xor",
     "int uint long ulong", "ag", SCALARS_ONLY},
    {"atom_cmpxchg", "int uint long ulong", "agg", SCALARS_ONLY},
    {"vload2 vload3 vload4 vload8 vload16", INTEGERS " " REALS, "zr", SCALARS_ONLY},
    {"vstore2 vstore3 vstore4 vstore8 vstore16", INTEGERS " " REALS, "gzw", WIDTH_IN_NAME},
    {"convert_*", INTEGERS " " REALS, "g", WIDTH_IN_NAME}};

/* Built-in functions whose overloads are not in the table. */
static const char unlisted[] =
    "barrier mem_fence read_mem_fence write_mem_fence printf prefetch vec_step "
    "wait_group_events async_work_group_* get_work_dim get_global_* get_local_* get_group_id "
    "get_num_groups get_enqueued_* get_sub_group_* get_num_sub_groups get_max_sub_group_size "
    "get_image_* read_imagef read_imagei read_imageui read_imageh write_imagef write_imagei "
    "write_imageui write_imageh vload_half* vloada_half* vstore_half* vstorea_half* atomic_fetch_* "
    "atomic_load* atomic_store* atomic_exchange* atomic_compare_exchange_* work_group_* "
    "sub_group_* intel_sub_group_* amd_* arm_dot* to_global to_local to_private";

static const struct {
    const char *name, *as_signed;
} scalars[] = {{"char", "char"}, {"uchar", "char"},  {"short", "short"}, {"ushort", "short"},
               {"int", "int"},   {"uint", "int"},    {"long", "long"},   {"ulong", "long"},
               {"float", "int"}, {"double", "long"}, {"half", "short"}};

/* Whether a name is the prefix, a type, and at most a saturation and a rounding mode, as
 * convert_int4_sat_rte is. */
static bool is_conversion_name(const token *name, const char *prefix)
{
    for (size_t i = 0; token_starts_with(name, prefix) && i < COUNT_OF(scalars); i++) {
        token rest = {.start = name->start + strlen(prefix),
                      .length = name->length - strlen(prefix)};
        if (!token_starts_with(&rest, scalars[i].name))
            continue;
        size_t skipped = strlen(scalars[i].name);
        skipped += strspn(rest.start + skipped, "123468");
        rest = (token){.start = rest.start + skipped, .length = rest.length - skipped};
        return rest.length == 0 || token_in(&rest, "_sat _sat_rt* _rte _rtz _rtp _rtn");
    }
    return false;
}

static const family *family_of(const token *name)
{
    if (token_starts_with(name, "convert_") && !is_conversion_name(name, "convert_"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (token_in(name, families[i].names))
            return &families[i];
    return NULL;
}

bool built_in_exists(const token *name)
{
    return family_of(name) || token_in(name, unlisted) || is_conversion_name(name, "as_");
}

static bool has_width(const family *of, const token *name, unsigned long width)
{
    size_t digits = strcspn(name->start, "123468");
    switch (of->widths) {
    case SCALARS_ONLY:
        return width == 1;
    case UP_TO_FOUR:
        return width <= 4;
    case THREE_OR_FOUR:
        return width == 3 || width == 4;
    case EVEN_WIDTHS:
        return width % 2 == 0;
    case WIDTH_IN_NAME:
        return width == (digits < name->length ? strtoul(name->start + digits, NULL, 10) : 1);
    default:
        return true;
    }
}

/* The type that a letter of a form stands for. `space` is used if that is a pointer. */
static declared_type parameter_for(char letter, size_t scalar, unsigned long width, passing space)
{
    if (strchr("248X", letter)) {
        width = letter == 'X' ? 16 : (unsigned long)(letter - '0');
        letter = 'u';
    }
    declared_type type = {.passed = strchr("pqarw", letter) ? space : BY_VALUE,
                          .is_const = letter == 'r',
                          .is_volatile = letter == 'a'};
    const char *sign = letter == 'u' ? "u" : "", *base = scalars[scalar].name;
    if (letter == 'z')
        base = "size_t";
    else if (strchr("jiq", letter))
        base = "int";
    else if (strchr("uv", letter))
        base = scalars[scalar].as_signed;
    if (width == 1 || strchr("sjrwz", letter))
        (void)snprintf(type.type, sizeof type.type, "%s%s", sign, base);
    else
        (void)snprintf(type.type, sizeof type.type, "%s%s%lu", sign, base, width);
    return type;
}

/* The #if condition under which a compiler has an overload, or NULL if every compiler has it. */
static const char *overload_condition(const token *function, const char *scalar, bool is_atomic)
{
    if (strcmp(scalar, "double") == 0)
        return "defined(cl_khr_fp64)";
    if (strcmp(scalar, "half") == 0)
        return "defined(cl_khr_fp16)";
    if (is_atomic && strstr(scalar, "long"))
        return "defined(cl_khr_int64_extended_atomics)";
    return token_is(function, "ctz") ? "defined(ctz) || __OPENCL_C_VERSION__ >= 200" : NULL;
}

/* Visits a form for one generic type: once for each address space that its pointer may be in. */
static void visit_form(const token *function, const token *form, size_t scalar, unsigned long width,
                       void (*visit)(void *, const overload *), void *subject)
{
    static const passing spaces[] = {GLOBAL_POINTER, LOCAL_POINTER, OTHER_POINTER,
                                     CONSTANT_POINTER};
    assert(form->length > 0 && form->length <= MAX_BUILT_IN_PARAMETERS);
    bool is_atomic = form->start[0] == 'a';
    char last = form->start[form->length - 1];
    size_t space_count = 1; /* the form has no pointer */
    if (is_atomic)
        space_count = 2; /* global and local */
    else if (strchr("pqw", last))
        space_count = 3; /* also private */
    else if (last == 'r')
        space_count = 4; /* also constant */
    overload next = {.count = form->length,
                     .condition = overload_condition(function, scalars[scalar].name, is_atomic)};
    for (size_t space = 0; space < space_count; space++) {
        for (size_t i = 0; i < form->length; i++)
            next.parameters[i] = parameter_for(form->start[i], scalar, width, spaces[space]);
        visit(subject, &next);
    }
}

bool built_in_overloads(const token *name, void (*visit)(void *subject, const overload *next),
                        void *subject)
{
    static const unsigned long widths[] = {1, 2, 3, 4, 8, 16};
    const family *of = family_of(name);
    if (!of)
        return false;
    for (const char *rest = of->forms; *rest; rest += strspn(rest, " ")) {
        token form = {.start = rest, .length = strcspn(rest, " ")};
        rest += form.length;
        /* With a scalar as the generic type, a form such as "gs" would repeat "gg". */
        bool is_for_vectors = strcspn(form.start, "sj") < form.length;
        for (size_t scalar = 0; scalar < COUNT_OF(scalars); scalar++)
            for (size_t w = is_for_vectors ? 1 : 0; w < COUNT_OF(widths); w++)
                if (mentions_word(of->scalars, scalars[scalar].name) &&
                    has_width(of, name, widths[w]))
                    visit_form(name, &form, scalar, widths[w], visit, subject);
    }
    return true;
}
