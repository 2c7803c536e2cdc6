// Makes buffers through the C++ bindings and keeps handles in containers, then aborts.
#include "session.h"

#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <map>
#include <memory>
#include <vector>

namespace net {

struct Layer {
  explicit Layer(const cl::Context &context) : size(640), weights(context, CL_MEM_READ_ONLY, size) {
    expect(weights(), "buffer", "weights");
  }
  size_t size;
  cl::Buffer weights;
};

std::map<int, cl_mem> by_number;

void allocate(cl_context context, cl_mem &out, size_t size) {
  out = clCreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, nullptr);
}

}  // namespace net

int main() {
  const char *decoy = R"cl(x = clCreateBuffer("; /*)cl";
  cl::Context context(open_context());
  cl::Buffer declared(context, CL_MEM_WRITE_ONLY, 100);
  expect(declared(), "buffer", "declared");
  cl::Buffer assigned;
  assigned = cl::Buffer(context, CL_MEM_READ_WRITE, 200);
  expect(assigned(), "buffer", "assigned");
  auto owned = std::make_unique<cl::Buffer>(context, CL_MEM_READ_WRITE, 300);
  expect((*owned)(), "buffer", "owned");
  net::Layer layer(context);

  std::vector<cl_mem> pool;
  pool.push_back(clCreateBuffer(context(), CL_MEM_READ_WRITE, 400, nullptr, nullptr));
  expect(pool[0], "buffer", "-");
  net::allocate(context(), net::by_number[7], 500);
  expect(net::by_number[7], "buffer", "net::by_number[7]");
  if (*decoy) abort();
}
