// Imitates the containers of MegEngine that its gdb script has printers for.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>

namespace megdnn {

// Its pointers have no type. It never grows or frees, since the process is about to crash.
struct SmallVectorBase {
  void *m_begin_ptr, *m_end_ptr, *m_capacity_ptr;
};

template <typename T>
struct SmallVectorImpl : SmallVectorBase {};

template <typename T, unsigned N = 4>
struct SmallVector : SmallVectorImpl<T> {
  SmallVector(std::initializer_list<T> items = {}) {
    T *storage = new T[items.size() + N];
    this->m_begin_ptr = storage;
    this->m_end_ptr = std::copy(items.begin(), items.end(), storage);
    this->m_capacity_ptr = storage + items.size() + N;
  }
};

}  // namespace megdnn

namespace mgb {

using megdnn::SmallVector;

// The storage keeps its bytes after the value is gone.
template <typename T>
struct Maybe {
  T *m_ptr;
  T m_storage;

  Maybe(bool is_valid, T value) : m_ptr(is_valid ? &m_storage : nullptr), m_storage(value) {}
};

namespace imperative {

struct OpDef;

template <typename T>
struct Expr {
  std::shared_ptr<OpDef> op;
  SmallVector<T> inputs, outputs;
};

struct Subgraph {
  SmallVector<size_t> inputs;
  SmallVector<std::pair<size_t, std::shared_ptr<struct Tensor>>> constants;
  SmallVector<size_t> outputs;
  SmallVector<Expr<size_t>> exprs;
};

struct EncodedSubgraph {
  Subgraph graph;
  SmallVector<bool> input_mask, output_mask;
};

}  // namespace imperative
}  // namespace mgb
