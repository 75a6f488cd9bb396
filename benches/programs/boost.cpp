// A whole process that asks Boost.Compute for its default device.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/system.hpp>

int main() { return boost::compute::system::default_device().id() == nullptr; }
