#pragma once

// One thread block's tile of a ProductJob, on warp-level tensor-core instructions. The plain CUDA launch and the Kokkos
// TeamPolicy worklet both call WarpTile::multiply. A K tile is the 256 variants of one pipeline stage.

#include "worklets/grm/cuda/instructions.cuh"
#include "worklets/grm/shapes.hpp"

#include <cuda_pipeline_primitives.h>

#include <utility>

namespace bitkin::grm_detail {

/// One warp's accumulators: `Down` x `Across` fragments.
template <class Instruction, int Down, int Across>
class WarpSums {
 public:
  struct Operands {
    typename Instruction::Rows rows[Down];
    typename Instruction::Columns columns[Across];
  };

  static __device__ Operands load(std::uint8_t const* rows, std::uint8_t const* columns, int lane) {
    constexpr int bytes = Instruction::side * sample_bytes;
    Operands operands;
#pragma unroll
    for (int j = 0; j < Across; ++j) operands.columns[j] = Instruction::load_columns(columns + j * bytes, lane);
#pragma unroll
    for (int i = 0; i < Down; ++i) operands.rows[i] = Instruction::load_rows(rows + i * bytes, lane);
    return operands;
  }

  /// The loop over passes is outermost, so that consecutive instructions use independent accumulators.
  __device__ void multiply(Operands const& operands) {
#pragma unroll
    for (int pass = 0; pass < Instruction::passes; ++pass) {
#pragma unroll
      for (int i = 0; i < Down + margin; ++i) {
#pragma unroll
        for (int j = 0; j < Across + margin; ++j) {
          if (i == Down && j == Across) continue;
          Instruction::multiply(sums_[i][j], i < Down ? operands.rows[i] : typename Instruction::Rows{},
                                j < Across ? operands.columns[j] : typename Instruction::Columns{}, pass);
        }
      }
    }
  }

  __device__ void scale(std::uint32_t factor) {
#pragma unroll
    for (int i = 0; i < Down + margin; ++i) {
#pragma unroll
      for (int j = 0; j < Across + margin; ++j) {
#pragma unroll
        for (int e = 0; e < Instruction::sums_per_lane; ++e) sums_[i][j].x[e] = times(sums_[i][j].x[e], factor);
      }
    }
  }

  template <class Add>
  __device__ void for_each_pair(int lane, int* scratch, Add const& add) {
#pragma unroll
    for (int i = 0; i < Down; ++i) {
#pragma unroll
      for (int j = 0; j < Across; ++j) {
        if constexpr (counts_xor) {
#pragma unroll
          for (int e = 0; e < Instruction::sums_per_lane; ++e) {
            Index const twice = Index{sums_[i][Across].x[e]} + sums_[Down][j].x[e] - sums_[i][j].x[e];
            sums_[i][j].x[e] = static_cast<int>(twice) / 2;
          }
        }
        Instruction::for_each_pair(sums_[i][j], lane, scratch, [&](int row, int column, int first, int second) {
          add(i * Instruction::side + row, j * Instruction::side + column, first, second);
        });
      }
    }
  }

 private:
  /// |a AND b| = (|a XOR 0| + |0 XOR b| - |a XOR b|) / 2, so XOR takes one more row and column, of zeros.
  static constexpr int margin = counts_xor ? 1 : 0;

  typename Instruction::Sums sums_[Down + margin][Across + margin] = {};
};

template <class Instruction, std::size_t Shape, bool Pipelined>
struct WarpTile {
  static constexpr int rows = tile_shapes[Shape].rows;
  static constexpr int columns = tile_shapes[Shape].columns;
  static constexpr int warp_rows = tile_shapes[Shape].warp_rows;
  static constexpr int warp_columns = tile_shapes[Shape].warp_columns;
  static constexpr int threads = rows / warp_rows * (columns / warp_columns) * warp_size;
  /// Accumulators may take half of a multiprocessor's registers.
  static constexpr int blocks_per_processor = static_cast<int>(min(32768 / (rows * columns), max(512 / threads, 1)));

  static constexpr int stage_bytes = (rows + columns) * sample_bytes;
  /// Kokkos grants a team 40,936 bytes of scratch memory on every GPU.
  static constexpr int stages = Pipelined ? static_cast<int>(min(40000 / stage_bytes, 6)) : 1;
  static constexpr int shared_bytes = stages * stage_bytes;
  static constexpr int shared_alignment = 128;

  static_assert(block_side % rows == 0 && block_side % columns == 0);
  static_assert(!Pipelined || stages >= 3);
  static_assert(threads * 2 * sizeof(int) <= shared_bytes, "the epilogue reuses the memory of the stages");

  /// All `threads` threads of a thread block call this. `number` is less than job.num_tiles<rows, columns>().
  static __device__ void multiply(ProductJob const& job, Index number, int thread, std::uint8_t* shared) {
    __builtin_assume(__isShared(shared));
    WorkUnit const work = job.tile<rows, columns>(number);
    if (!job.needs(work, rows)) return;
    int const lane = thread % warp_size;
    int const warp_row = thread / warp_size % (rows / warp_rows) * warp_rows;
    int const warp_column = thread / warp_size / (rows / warp_rows) * warp_columns;

    using Sums = WarpSums<Instruction, warp_rows / Instruction::side, warp_columns / Instruction::side>;
    Sums sums;
    Loader loader(job, work, thread);
    auto const operands_of = [&](int stage) {
      std::uint8_t const* const buffer = shared + stage * stage_bytes;
      return Sums::load(buffer + warp_row * sample_bytes, buffer + (rows + warp_column) * sample_bytes, lane);
    };

    auto const over_planes = [&](auto const& two_k_tiles) {
      job.walk(
          work.steps, [&](std::uint32_t factor) { sums.scale(factor); },
          [&](int steps) {
#pragma unroll 1
            for (int k_tile = 0; k_tile < steps * int{step_slices / stage_slices}; k_tile += 2) two_k_tiles();
          });
    };

    if constexpr (Pipelined) {
      // While one K tile is multiplied from registers, the next is read from shared memory and later ones are in
      // flight.
      int stage = 0;
      for (int s = 0; s < stages; ++s) loader.copy_next(shared + s * stage_bytes);
      __pipeline_wait_prior(stages - 1);
      __syncthreads();
      auto const advance = [&] {
        __pipeline_wait_prior(stages - 2);
        __syncthreads();
        loader.copy_next(shared + stage * stage_bytes);
        stage = stage + 1 == stages ? 0 : stage + 1;
        return operands_of(stage);
      };
      typename Sums::Operands even = operands_of(0);
      over_planes([&] {
        typename Sums::Operands const odd = advance();
        sums.multiply(even);
        even = advance();
        sums.multiply(odd);
      });
    } else {
      auto const one_k_tile = [&] {
        __syncthreads();
        loader.copy_next(shared);
        __pipeline_wait_prior(0);
        __syncthreads();
        sums.multiply(operands_of(0));
      };
      over_planes([&] {
        one_k_tile();
        one_k_tile();
      });
    }

    __pipeline_wait_prior(0);
    __syncthreads();
    with_adder(job, work.row + warp_row, work.column + warp_column, lane, [&](auto const& add) {
      sums.for_each_pair(lane, reinterpret_cast<int*>(shared) + 2 * (thread - lane), add);
    });
  }

 private:
  /// Copies the K tiles of the tile's rows and columns to shared memory, for one term of the product after another.
  class Loader {
   public:
    __device__ Loader(ProductJob const& job, WorkUnit const& work, int thread)
        : job_(job),
          source_(job.planes.at(job.product.first.row_plane, work.row + thread / group_pieces * group_samples,
                                work.steps.begin * step_slices) +
                  thread % group_pieces * slice_words),
          to_columns_((work.column - work.row) * step_slices * slice_words + between_planes(job.product.first)),
          words_per_step_(static_cast<int>(job.planes.words_per_step())),
          k_tiles_(static_cast<int>(work.steps.size()) * k_tiles_per_step),
          thread_(thread) {}

    /// Past the end it commits an empty group, which keeps the number of copy groups in flight constant.
    __device__ void copy_next(std::uint8_t* stage) {
      if (term_ < job_.product.num_terms) {
        copy<rows>(stage, source_);
        copy<columns>(stage + rows * sample_bytes, source_ + to_columns_);
        source_ += k_tile_words;
        if (++k_tile_ % k_tiles_per_step == 0) source_ += words_per_step_ - k_tiles_per_step * k_tile_words;
        if (k_tile_ == k_tiles_) next_term();
      }
      __pipeline_commit();
    }

   private:
    static constexpr int piece_bytes = 16;
    static constexpr int group_pieces = stage_slices * matrix_bytes / piece_bytes;
    static constexpr int k_tiles_per_step = step_slices / stage_slices;
    static constexpr int k_tile_words = stage_slices * matrix_bytes / 4;

    __device__ Index between_planes(Term const& term) const {
      return (term.column_plane - term.row_plane) * job_.planes.words_per_plane();
    }

    __device__ void next_term() {
      Term const done = job_.product.term(term_);
      Term const next = job_.product.term(++term_);
      source_ +=
          ((next.row_plane - done.row_plane) * job_.planes.steps - k_tiles_ / k_tiles_per_step) * words_per_step_;
      to_columns_ += between_planes(next) - between_planes(done);
      k_tile_ = 0;
    }

    template <int Samples>
    __device__ void copy(std::uint8_t* to, std::uint32_t const* from) const {
      constexpr int pieces = Samples * sample_bytes / piece_bytes;
#pragma unroll
      for (int piece = 0; piece < pieces; piece += threads) {
        if (pieces % threads != 0 && thread_ >= pieces - piece) break;
        __pipeline_memcpy_async(to + (piece + thread_) * piece_bytes,
                                from + piece / group_pieces * k_tiles_per_step * k_tile_words, piece_bytes);
      }
    }

    ProductJob const& job_;
    std::uint32_t const* source_;
    Index to_columns_;
    int words_per_step_;
    int k_tiles_;
    int thread_;
    int k_tile_ = 0;
    int term_ = 0;
  };
};

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_processor) warp_product(ProductJob const job) {
  __shared__ __align__(Tile::shared_alignment) std::uint8_t shared[Tile::shared_bytes];
  Tile::multiply(job, blockIdx.x, threadIdx.x, shared);
}

/// The plain CUDA launch.
template <class Tile>
void launch_tiles(ProductJob const& job, cudaStream_t stream) {
  warp_product<Tile><<<grid_of(job.num_tiles<Tile::rows, Tile::columns>()), Tile::threads, 0, stream>>>(job);
  cuda::check(cudaGetLastError(), "launching the product");
}

template <class Instruction, bool Pipelined, class Use, std::size_t... Shapes>
void with_shape(std::size_t shape, Use const& use, std::index_sequence<Shapes...> /*shapes*/) {
  ((shape == Shapes ? use(WarpTile<Instruction, Shapes, Pipelined>{}) : void()), ...);
}

/// Calls use(tile) with the chosen WarpTile.
template <class Use>
void with_warp_tile(WarpKernelChoice const& choice, Use const& use) {
  constexpr auto shapes = std::make_index_sequence<tile_shapes.size()>();
  if (choice.wmma && choice.pipelined) return with_shape<Wmma, true>(choice.shape, use, shapes);
  if (choice.wmma) return with_shape<Wmma, false>(choice.shape, use, shapes);
  if (choice.pipelined) return with_shape<MmaSync, true>(choice.shape, use, shapes);
  with_shape<MmaSync, false>(choice.shape, use, shapes);
}

}  // namespace bitkin::grm_detail
