// Hands our device to Boost.Compute, in place of its default one.
#define CL_TARGET_OPENCL_VERSION 120
#include <opencl_target.h>

#include <boost/compute/algorithm/accumulate.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/container/vector.hpp>
#include <iostream>

namespace compute = boost::compute;

int main(int argc, char **argv) {
    cl_device_id id;
    if (opencl_target_find(argc > 1 ? argv[1] : nullptr, nullptr, &id) != CL_SUCCESS) {
        std::cerr << opencl_target_last_error() << '\n';
        return EXIT_FAILURE;
    }
    compute::device device(id);
    compute::context context(device);
    compute::command_queue queue(context, device);

    compute::vector<int> numbers(100, context);
    compute::iota(numbers.begin(), numbers.end(), 1, queue);
    int total = compute::accumulate(numbers.begin(), numbers.end(), 0, queue);

    char line[256];
    opencl_target_describe(id, line, sizeof line);
    std::cout << "1 + ... + 100 = " << total << " on " << line << '\n';
    return total == 5050 ? EXIT_SUCCESS : EXIT_FAILURE;
}
