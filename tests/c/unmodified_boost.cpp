// A Boost.Compute program that runs a kernel on whatever its default device is.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/container/vector.hpp>
#include <iostream>

int main() {
    namespace compute = boost::compute;
    compute::vector<int> numbers(10);
    compute::iota(numbers.begin(), numbers.end(), 33);
    compute::system::finish();
    std::cout << compute::system::device_count() << ' ' << int(numbers.back()) << ' '
              << compute::system::default_device().name() << '\n';
}
