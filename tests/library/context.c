/* Start-up, queries, options, and living beside other users of MPI. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fixtures.h"

static void unset(void *name)
{
    ck_assert_int_eq(unsetenv(name), 0);
}

static void set_for_this_test(const char *name, const char *value)
{
    ck_assert_int_eq(setenv(name, value, 1), 0);
    test_defer(unset, test_format("%s", name));
}

static const char *option_in_force(const skl_context *context, const char *name)
{
    const char *value = NULL;
    EXPECT_OK(skl_option(context, name, &value));
    return value;
}

/* What the action writes to standard output and standard error on this rank. */
static const char *output_of(void (*action)(void))
{
    enum { MOST = 2000 };
    char *text = test_allocate(MOST + 1, 1);
    int file =
        open(test_path(test_format("output-%d", test_rank())), O_RDWR | O_CREAT | O_TRUNC, 0600);
    int out = dup(STDOUT_FILENO);
    int error = dup(STDERR_FILENO);
    ck_assert(file >= 0 && out >= 0 && error >= 0 && fflush(NULL) == 0);
    ck_assert(dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0);
    action();
    ck_assert(fflush(NULL) == 0);
    ck_assert(dup2(out, STDOUT_FILENO) >= 0 && dup2(error, STDERR_FILENO) >= 0);
    ck_assert(pread(file, text, MOST, 0) >= 0);
    ck_assert(close(file) == 0 && close(out) == 0 && close(error) == 0);
    return text;
}

TEST(ranks_and_devices_are_counted)
{
    int own = skl_local_device_count(test_context());
    int all = 0;
    MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    ck_assert_int_ge(own, 1);
    ck_assert_int_eq(skl_device_count(test_context()), all);
    ck_assert_int_eq(skl_rank(test_context()), test_rank());
}

TEST(version_is_three_numbers)
{
    const char *version = skl_version();
    ck_assert_uint_eq(strspn(version, "0123456789."), strlen(version));
    ck_assert_ptr_ne(strchr(version, '.'), strrchr(version, '.'));
}

TEST(limits_are_the_same_on_all_ranks)
{
    const char *names[] = {"local_memory", "work_group", "allocation", "global_memory",
                           "compute_units"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t own = device_limit(names[i]);
        uint64_t least = 0;
        MPI_Allreduce(&own, &least, 1, MPI_UINT64_T, MPI_MIN, MPI_COMM_WORLD);
        EXPECT(own > 0 && own == least, "%s is %" PRIu64, names[i], own);
    }
    ck_assert_uint_le(device_limit("allocation"), device_limit("global_memory"));
}

TEST(devices_describe_themselves)
{
    const char *names[] = {"name",   "type",        "platform", "driver",
                           "tuning", "pci_address", "numa_node"};
    for (int device = 0; device < skl_local_device_count(test_context()); device++) {
        const char *values[COUNT_OF(names)] = {0};
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            EXPECT_OK(skl_device_property(test_context(), device, names[i], &values[i]));
            EXPECT(values[i] && (i >= 5 || values[i][0]), "the device has no %s", names[i]);
        }
        ck_assert(strstr(" gpu cpu other ", test_format(" %s ", values[1])));
        ck_assert(strstr(" gpu cpu portable ", test_format(" %s ", values[4])));
        if (strcmp(option_in_force(test_context(), "tuning"), "auto") != 0)
            ck_assert_str_eq(values[4], option_in_force(test_context(), "tuning"));
    }
}

TEST(unknown_names_are_refused_and_leave_outputs_alone)
{
    skl_context *context = test_context();
    uint64_t number = 7;
    const char *text = NULL;
    int devices = skl_local_device_count(context);
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_device_limit(context, "speed", &number), "speed");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_counter(context, "sheep", &number), "sheep");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_option(context, "colour", &text), "colour");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_device_property(context, 0, "price", &text), "price");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_device_property(context, devices, "name", &text), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_device_property(context, -1, "name", &text), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_counter(context, NULL, &number), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_counter(context, "bytes_sent", NULL), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_device_limit(context, "work_group", NULL), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_option(context, NULL, &text), "");
    ck_assert(number == 7 && text == NULL);
    EXPECT_OK(skl_wait(context));
}

TEST(every_option_has_a_default_and_help)
{
    const char *all = " ";
    for (int i = 0; skl_option_name(i); i++) {
        const char *name = skl_option_name(i);
        ck_assert_ptr_nonnull(skl_option_default(name));
        ck_assert_uint_gt(strlen(skl_option_help(name)), 5);
        ck_assert_ptr_nonnull(option_in_force(test_context(), name));
        all = test_format("%s%s ", all, name);
    }
    const char *designed[] = {"device_type", "devices",   "devices_per_rank", "bind",
                              "topology",    "cache_dir", "errors",           "check",
                              "trace",       "log",       "tuning",           "chunk"};
    for (size_t i = 0; i < COUNT_OF(designed); i++)
        EXPECT(strstr(all, test_format(" %s ", designed[i])), "%s is missing", designed[i]);
    ck_assert_str_eq(skl_option_default("errors"), "abort");
    ck_assert(!skl_option_name(-1) && !skl_option_default("colour") && !skl_option_help("colour"));
}

TEST(option_string_wins_over_environment)
{
    set_for_this_test("SKL_LOG", "quiet");
    set_for_this_test("SKL_DEVICES_PER_RANK", "2");
    skl_context *context = make_context(MPI_COMM_WORLD, " \tdevices_per_rank=1  ");
    ck_assert_str_eq(option_in_force(context, "log"), "quiet");
    ck_assert_str_eq(option_in_force(context, "devices_per_rank"), "1");
    ck_assert_int_eq(skl_device_count(context), test_ranks());
}

static const struct {
    const char *text, *words;
} bad_options[] = {
    {"colour=red", "colour"},
    {"check=maybe", "maybe"},
    {"check", "check"},
    {"=on", ""},
    {"device_type=abacus", "abacus"},
    {"devices_per_rank=-1", "devices_per_rank"},
    {"devices_per_rank=two", "two"},
    {"devices=0,,x", "devices"},
    {"chunk=0", "chunk"},
    {"chunk=99999999999999999999999", "chunk"},
};

TEST_EACH(bad_option_on_one_rank_is_named_on_all, COUNT_OF(bad_options))
{
    skl_context *context = NULL;
    const char *own = test_rank() == test_ranks() - 1 ? bad_options[row].text : "";
    EXPECT_ERROR(SKL_ERR_ARGUMENT,
                 skl_init(MPI_COMM_WORLD, test_format("errors=return %s", own), &context),
                 bad_options[row].words);
    ck_assert_ptr_null(context);
}

TEST(error_mode_holds_wherever_it_stands_in_the_string)
{
    skl_context *context = NULL;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_init(MPI_COMM_WORLD, "colour=red errors=return", &context),
                 "colour");
}

TEST(missing_device_on_one_rank_fails_on_all)
{
    skl_context *context = NULL;
    const char *options = test_rank() == 0 ? "errors=return devices=999" : "errors=return";
    skl_status status = skl_init(MPI_COMM_WORLD, options, &context);
    ck_assert(status == SKL_ERR_NO_DEVICE || status == SKL_ERR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(skl_error_message(), "999"));
}

TEST(init_refuses_null_arguments)
{
    skl_context *context = NULL;
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_init(MPI_COMM_NULL, "errors=return", &context), "");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_init(MPI_COMM_WORLD, "errors=return", NULL), "");
}

static void start_a_context(void)
{
    make_context(MPI_COMM_WORLD, "");
}

TEST(unknown_key_in_environment_warns_once)
{
    set_for_this_test("SKL_COLOUR", "red");
    int warnings = strstr(output_of(start_a_context), "SKL_COLOUR") != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &warnings, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    ck_assert_int_eq(warnings, 1);
}

static void work_and_fail(void)
{
    skl_context *context = make_context(MPI_COMM_WORLD, "");
    skl_vector *vector = NULL;
    skl_function *f = NULL;
    expect_context_works(context);

    /* The window's type is not known yet, and a compiler may count its errors aloud. */
    EXPECT_OK(SKL_DEFINE(context, particle));
    EXPECT_OK(SKL_DEFINE(context, colour));
    EXPECT_OK(skl_function_create(
        context, "int f(skl_window w) { particle p = skl_at(w, 0, 0, 0); return p.id; }", &f));
    EXPECT_ERROR(SKL_ERR_TYPE, skl_vector_create(context, "nonsense", 1, &vector), "nonsense");
}

TEST(nothing_is_printed_unasked)
{
    const char *output = output_of(work_and_fail);
    ck_assert_str_eq(output, "");
}

TEST(callers_communicator_carries_no_message)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Status status;
    char byte = 0;
    int cancelled = 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(&byte, 1, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    expect_context_works(make_context(comm, ""));
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    MPI_Comm_free(&comm);
    ck_assert(cancelled);
}

TEST(contexts_live_side_by_side_on_any_communicators)
{
    MPI_Comm half;
    int rank_in_half = 0;
    MPI_Comm_split(MPI_COMM_WORLD, test_rank() % 2, -test_rank(), &half);
    MPI_Comm_rank(half, &rank_in_half);
    skl_context *reversed = make_context(half, "");
    MPI_Comm_free(&half);
    skl_context *alone = make_context(MPI_COMM_SELF, "devices=0");

    ck_assert_int_eq(skl_rank(reversed), rank_in_half);
    ck_assert_int_eq(skl_device_count(alone), 1);
    for (int round = 0; round <= test_rank() % 2; round++)
        expect_context_works(reversed);
    expect_context_works(test_context());
    expect_context_works(alone);
}

TEST(objects_of_two_contexts_do_not_mix)
{
    skl_vector *foreign = NULL;
    skl_vector *x = make_vector(UINT, 10, EVEN, NULL);
    EXPECT_OK(skl_vector_create(make_context(MPI_COMM_WORLD, ""), "uint", 10, &foreign));
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(scramble_function(), x, NULL, foreign), "context");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_zip(blend_function(), x, foreign, NULL, x), "context");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_map(blend_function(), x, SKL_ARGS(skl_each(foreign)), x),
                 "context");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_copy(x, foreign), "context");
    EXPECT_ERROR(SKL_ERR_ARGUMENT, skl_vector_accumulate(foreign, add_operator()), "context");
}

TEST(finalize_frees_live_objects_and_leaves_wrapped_arrays_alone)
{
    skl_context *context = NULL;
    skl_function *f = NULL;
    skl_function *add = NULL;
    skl_vector *wrapped = NULL;
    skl_vector *view = NULL;
    skl_vector *sums = NULL;
    uint32_t *data = counting(100);
    EXPECT_OK(skl_init(MPI_COMM_WORLD, "errors=return", &context));
    EXPECT_OK(skl_function_create(context, SCRAMBLE_SOURCE, &f));
    EXPECT_OK(skl_operator_create(context, ADD_SOURCE, "0", &add));
    EXPECT_OK(skl_vector_wrap(context, "uint", data, 100, &wrapped));
    EXPECT_OK(skl_map_view(f, wrapped, NULL, &view));
    EXPECT_OK(skl_vector_create(context, "uint", 10, &sums));
    EXPECT_OK(skl_vector_accumulate(sums, add));
    EXPECT_OK(skl_map(f, wrapped, NULL, wrapped));
    EXPECT_OK(skl_finalize(context));
    EXPECT_SAME(data, counting(100), 100, UINT);
}
