#include "skeleton/closure.h"

#include <assert.h>
#include <math.h>
#include <string.h>

skl_status closure_prefix_error(const closure *of, int position, skl_status status)
{
    if (status != SKL_OK)
        message_prefix("parameter %d of \"%s\" (%s) ", position + 1, function_name(of->function),
                       of->function->parameters[position].as->declared);
    return status;
}

/* ---- Numbers ---- */

/* A float is converted from the argument itself. By way of the double, an integer could be rounded
 * twice. */
static void convert_to_real(const skl_arg *arg, size_t size, uint64_t *number)
{
    double wide = arg->kind == ARG_REAL  ? arg->as.real
                  : arg->kind == ARG_INT ? (double)arg->as.integer
                                         : (double)arg->as.natural;
    float narrow = arg->kind == ARG_REAL  ? (float)arg->as.real
                   : arg->kind == ARG_INT ? (float)arg->as.integer
                                          : (float)arg->as.natural;
    memcpy(number, size == sizeof narrow ? (void *)&narrow : (void *)&wide, size);
}

/* False if the parameter's type cannot hold the number exactly. It works on a sign and a magnitude,
 * so that one comparison serves signed, unsigned and real arguments. */
static bool convert_to_integer(const skl_arg *arg, const parameter *to, uint64_t *number)
{
    bool negative = arg->kind == ARG_INT && arg->as.integer < 0;
    uint64_t magnitude = negative ? -arg->as.natural : arg->as.natural;
    if (arg->kind == ARG_REAL) {
        if (!(fabs(arg->as.real) < 0x1p64) || trunc(arg->as.real) != arg->as.real)
            return false;
        negative = arg->as.real < 0;
        magnitude = (uint64_t)fabs(arg->as.real);
    }
    bool is_signed = !to->is_bool && to->type->number == SIGNED_NUMBER;
    size_t value_bits = to->is_bool ? 1 : 8 * to->size - is_signed;
    uint64_t max = UINT64_MAX >> (64 - value_bits);
    bool fits = negative ? is_signed && magnitude - 1 <= max : magnitude <= max;
    if (!fits)
        return false;

    uint64_t wide = negative ? -magnitude : magnitude;
    *number = wide;
    if (to->size == sizeof(uint32_t))
        memcpy(number, &(uint32_t){(uint32_t)wide}, to->size);
    else if (to->size == sizeof(uint16_t))
        memcpy(number, &(uint16_t){(uint16_t)wide}, to->size);
    else if (to->size == sizeof(uint8_t))
        memcpy(number, &(uint8_t){(uint8_t)wide}, to->size);
    return true;
}

static skl_status convert(const skl_arg *arg, const parameter *to, uint64_t *number)
{
    if (!to->is_bool && to->type->number == REAL_NUMBER) {
        convert_to_real(arg, to->size, number);
        return SKL_OK;
    }
    if (convert_to_integer(arg, to, number))
        return SKL_OK;
    if (arg->kind == ARG_REAL)
        return FAIL(SKL_ERR_ARGUMENT, "cannot hold %.17g", arg->as.real);
    if (arg->kind == ARG_INT)
        return FAIL(SKL_ERR_ARGUMENT, "cannot hold %" PRId64, arg->as.integer);
    return FAIL(SKL_ERR_ARGUMENT, "cannot hold %" PRIu64, arg->as.natural);
}

skl_status closure_convert_index(const closure *of, int position, uint64_t index, uint64_t *number)
{
    skl_arg arg = skl_uint(index);
    return closure_prefix_error(of, position,
                                convert(&arg, &of->function->parameters[position], number));
}

/* ---- What each kind of argument asks of its parameter. The messages go on from its name. ---- */

static skl_status check_number(const parameter *to)
{
    if (to->as->passed != BY_VALUE || !(to->is_bool || (to->type && to->type->number != NO_NUMBER)))
        return FAIL(SKL_ERR_TYPE, "is given a number, but is not of a scalar type");
    return SKL_OK;
}

static skl_status check_value(const skl_arg *arg, const parameter *to)
{
    if (to->as->passed != BY_VALUE)
        return FAIL(SKL_ERR_TYPE, "is a pointer, but is given skl_value");
    if (arg->size != to->size)
        return FAIL(SKL_ERR_TYPE, "has %zu bytes on the device, but its value has %zu", to->size,
                    arg->size);
    return arg->as.value ? SKL_OK : FAIL(SKL_ERR_ARGUMENT, "is given a NULL value");
}

static skl_status check_local(const skl_context *context, const skl_arg *arg, const parameter *to)
{
    uint64_t limit = context->min_limits[LIMIT_LOCAL_MEMORY];
    if (to->as->passed != LOCAL_POINTER)
        return FAIL(SKL_ERR_TYPE, "is given skl_local, but is no __local pointer");
    if (arg->size == 0 || arg->size > limit)
        return FAIL(SKL_ERR_ARGUMENT,
                    "is given %zu bytes of local memory, but it takes from 1 to %" PRIu64,
                    arg->size, limit);
    return SKL_OK;
}

static skl_status check_elements(const element_type *given, const parameter *to)
{
    if (to->type == given || (to->is_void && to->as->passed != BY_VALUE))
        return SKL_OK;
    return FAIL(SKL_ERR_TYPE, "is given elements of type %s%s", given->name,
                to->type ? "" : "; an element type is registered, not defined in the source");
}

static skl_status check_vector(const skl_arg *arg, const parameter *to)
{
    if (!arg->as.vector)
        return FAIL(SKL_ERR_ARGUMENT, "is given a NULL vector");
    if (arg->kind == ARG_OWN_FIRST || arg->kind == ARG_OWN_COUNT)
        return check_number(to);
    bool points = to->as->passed == GLOBAL_POINTER ||
                  (to->as->passed == CONSTANT_POINTER && arg->kind != ARG_EACH);
    if (!points && !(arg->kind == ARG_EACH && to->as->passed == BY_VALUE))
        return FAIL(SKL_ERR_TYPE, "is given a vector, but is no __global pointer");
    return check_elements(arg->as.vector->store.type, to);
}

static skl_status check_window(const skl_arg *arg, const parameter *to)
{
    if (arg->kind != ARG_AROUND)
        return FAIL(SKL_ERR_TYPE, "is a window, which takes skl_around");
    if (!to->is_window || to->as->passed != BY_VALUE)
        return FAIL(SKL_ERR_TYPE, "is given skl_around, but is no skl_window of a stencil");
    if (!arg->as.vector)
        return FAIL(SKL_ERR_ARGUMENT, "is given a NULL vector");
    if (arg->as.vector->store.type != to->window_type)
        return FAIL(SKL_ERR_TYPE, "is given elements of type %s", arg->as.vector->store.type->name);
    return SKL_OK;
}

static skl_status check_allowed(closure_use use, const binding *bound)
{
    bool is_plain = bound->kind <= ARG_VALUE || (bound->kind == ARG_WHOLE && !bound->writes);
    if (use == IN_OPERATOR && !is_plain)
        return FAIL(SKL_ERR_ARGUMENT, "belongs to an operator, which takes only numbers, values "
                                      "and skl_whole behind a pointer to const");
    if (use == IN_VIEW && (bound->writes || bound->kind == ARG_LOCAL))
        return FAIL(SKL_ERR_ARGUMENT,
                    "belongs to a view, which writes nothing; only pointers to const will do");
    if (use == IN_KERNEL && bound->kind == ARG_EACH)
        return FAIL(SKL_ERR_ARGUMENT, "belongs to a kernel, which has no current element; pass "
                                      "skl_own in place of skl_each");
    return SKL_OK;
}

static skl_status bind_argument(const skl_context *context, closure_use use, const skl_arg *arg,
                                const parameter *to, binding *bound)
{
    *bound = (binding){.kind = (arg_kind)arg->kind, .size = to->size};
    if (arg->kind < ARG_INT || arg->kind > ARG_AROUND)
        return FAIL(SKL_ERR_ARGUMENT, "is given something that no skl_arg constructor made");
    if (arg->kind == ARG_AROUND || to->is_window) {
        RETURN_IF_ERROR(check_window(arg, to));
        bound->vector = arg->as.vector;
    } else if (arg->kind <= ARG_REAL) {
        RETURN_IF_ERROR(check_number(to));
    } else if (arg->kind == ARG_VALUE) {
        RETURN_IF_ERROR(check_value(arg, to));
        bound->value = arg->as.value;
    } else if (arg->kind == ARG_LOCAL) {
        RETURN_IF_ERROR(check_local(context, arg, to));
        bound->size = arg->size;
    } else {
        RETURN_IF_ERROR(check_vector(arg, to));
        bound->vector = arg->as.vector;
        bound->writes = to->as->passed == GLOBAL_POINTER && !to->as->is_const;
    }
    return check_allowed(use, bound);
}

/* ---- The whole function ---- */

int view_binding_count(const skl_vector *vector)
{
    if (vector && vector->pattern)
        return GATHER_BINDINGS + view_binding_count(vector->gathered);
    return vector && vector->closure ? vector->closure->binding_count : 0;
}

bool view_reads(const skl_vector *view, const skl_vector *vector)
{
    if (!view || view == vector)
        return view;
    for (int i = 0; view->closure && i < view->closure->function->signature.count; i++)
        if (view_reads(view->closure->bindings[i].vector, vector))
            return true;
    return view_reads(view->gathered, vector);
}

static skl_status check_signature(const skl_function *function, const leading_parameters *leading,
                                  const skl_arg *args)
{
    const char *name = function_name(function);
    if (function->signature.is_kernel != (leading->use == IN_KERNEL))
        return FAIL(SKL_ERR_ARGUMENT,
                    leading->use == IN_KERNEL ? "\"%s\" is not a __kernel"
                                              : "\"%s\" is a __kernel; run it with skl_launch",
                    name);
    bool wants_window = leading->unbound > 0 && !leading->types[0];
    if (function->signature.takes_window != wants_window)
        return FAIL(SKL_ERR_TYPE,
                    wants_window ? "the first parameter of \"%s\" must be a skl_window"
                                 : "\"%s\" takes a skl_window, which only skl_stencil and "
                                   "skl_resample give",
                    name);
    int leading_count = leading->unbound + leading->elements, given = 0;
    while (args && given <= MAX_PARAMETERS && args[given].kind != ARG_END)
        given++;
    if (leading_count + given != function->signature.count)
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" has %d parameter(s), but is given %d element(s) and %d additional "
                    "argument(s)",
                    name, function->signature.count, leading_count, given);
    return SKL_OK;
}

static skl_status check_leading(const element_type *given, const parameter *to)
{
    if (given && to->as->passed != BY_VALUE)
        return FAIL(SKL_ERR_TYPE, "is a pointer, but takes an element by value");
    return given ? check_elements(given, to) : SKL_OK;
}

static skl_status bind_all(const skl_context *context, const leading_parameters *leading,
                           const skl_arg *args, closure *bound)
{
    const skl_function *function = bound->function;
    int leading_count = leading->unbound + leading->elements;
    for (int i = 0; i < function->signature.count; i++) {
        const parameter *to = &function->parameters[i];
        binding *next = &bound->bindings[i];
        skl_status status;
        if (i < leading->unbound) {
            *next = (binding){0};
            status = check_leading(leading->types[i], to);
        } else if (i < leading_count) {
            *next = (binding){.kind = ARG_EACH, .vector = leading->vectors[i]};
            status = check_leading(next->vector->store.type, to);
        } else {
            status = bind_argument(context, leading->use, &args[i - leading_count], to, next);
        }
        RETURN_IF_ERROR(closure_prefix_error(bound, i, status));
        bound->binding_count += 1 + view_binding_count(next->vector);
    }
    if (bound->binding_count > MAX_BINDINGS)
        return FAIL(SKL_ERR_ARGUMENT,
                    "\"%s\" and the views under it have %d parameters in all, but one kernel takes "
                    "%d; map one of the views into a vector",
                    function_name(function), bound->binding_count, MAX_BINDINGS);
    return SKL_OK;
}

static skl_status check_and_bind(const skl_context *context, const leading_parameters *leading,
                                 const skl_arg *args, closure *bound)
{
    RETURN_IF_ERROR(function_require(context, bound->function, "the function"));
    RETURN_IF_ERROR(check_signature(bound->function, leading, args));
    return bind_all(context, leading, args, bound);
}

static skl_status convert_numbers(closure *bound, int leading_count, const skl_arg *args)
{
    const skl_function *function = bound->function;
    for (int i = leading_count; i < function->signature.count; i++) {
        if (bound->bindings[i].kind > ARG_REAL)
            continue;
        skl_status status =
            convert(&args[i - leading_count], &function->parameters[i], &bound->bindings[i].number);
        RETURN_IF_ERROR(closure_prefix_error(bound, i, status));
    }
    return SKL_OK;
}

void closure_bind(api_call *call, skl_function *function, const leading_parameters *leading,
                  const skl_arg *args, closure *bound)
{
    assert(leading->unbound == 0 || leading->elements == 0);
    assert(leading->unbound + leading->elements <= 2);
    *bound =
        (closure){.function = function, .unbound = leading->unbound, .bindings = bound->bindings};
    if (!call->stopped)
        call_record_shared(call, check_and_bind(call->context, leading, args, bound));
    /* Numbers may differ between ranks, so one may be out of range on this rank alone. */
    if (call->status == SKL_OK)
        call_record_local(call, convert_numbers(bound, leading->unbound + leading->elements, args));
}
