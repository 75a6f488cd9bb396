// The vector addition with Khronos's C++ bindings, which take over our handles.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <opencl_target.h>

#include <iostream>
#include <numeric>
#include <stdexcept>
#include <vector>

template <typename Handle> Handle checked(Handle handle) {
    if (handle == nullptr) {
        throw std::runtime_error(opencl_target_last_error());
    }
    return handle;
}

int main(int argc, char **argv) try {
    cl_device_id device;
    cl::Context context(checked(opencl_target_context(argc > 1 ? argv[1] : nullptr, &device, nullptr)));
    const char *source = R"(
        kernel void add(global int *sum, global const int *other) {
            sum[get_global_id(0)] += other[get_global_id(0)];
        })";
    cl::Program program(checked(opencl_target_build(context(), source, nullptr, nullptr)));

    std::vector<cl_int> sum(1024), sevens(sum.size(), 7), expected(sum.size());
    std::iota(sum.begin(), sum.end(), 0);
    std::iota(expected.begin(), expected.end(), 7);

    cl::CommandQueue queue(context, cl::Device(device));
    cl::Buffer sum_buffer(queue, sum.begin(), sum.end(), false);
    cl::Buffer other_buffer(queue, sevens.begin(), sevens.end(), true);
    cl::KernelFunctor<cl::Buffer, cl::Buffer> add(program, "add");
    add(cl::EnqueueArgs(queue, cl::NDRange(sum.size())), sum_buffer, other_buffer);
    cl::copy(queue, sum_buffer, sum.begin(), sum.end());
    if (sum != expected) {
        throw std::runtime_error("wrong sum");
    }

    char line[256];
    opencl_target_describe(device, line, sizeof line);
    std::cout << sum.size() << " sums are right on " << line << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
}
