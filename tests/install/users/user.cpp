// A C++ program with a struct and additional arguments, in which the library starts MPI.
#include <skelter.h>

#include <iostream>
#include <vector>

SKL_STRUCT(line, { double slope, offset; });

int main()
{
    skl_context *context;
    skl_function *evaluate;
    skl_vector *indices, *y;
    skl_init(MPI_COMM_WORLD, nullptr, &context);
    SKL_DEFINE(context, line);
    skl_function_create(context,
                        "double f(ulong i, line l, int n) { return l.slope * (i + n) + l.offset; }",
                        &evaluate);

    std::vector<double> values(5);
    const line steep{3, 0.5};
    skl_index_view(context, values.size(), &indices);
    skl_vector_create(context, "double", values.size(), &y);
    skl_map(evaluate, indices, SKL_ARGS(skl_value(&steep, sizeof steep), skl_int(1)), y);
    skl_vector_read(y, 0, values.size(), values.data());
    if (skl_rank(context) == 0)
        std::cout << values.front() << ' ' << values.back() << '\n';
    return skl_finalize(context);
}
