#include "ranks.hpp"

#include <bitkin/core/errors.hpp>

#ifdef BITKIN_HAS_MPI
#include <mpi.h>
#endif
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

namespace bitkin::app {
namespace {

/// Open MPI's mpirun sets the first, and launchers with PMI the second. Under srun, PMIx does not tell the number.
long launched_processes() {
  char const* const of_pmix = std::getenv("PMIX_RANK") != nullptr ? std::getenv("SLURM_STEP_NUM_TASKS") : nullptr;
  for (char const* const count : {std::getenv("OMPI_COMM_WORLD_SIZE"), std::getenv("PMI_SIZE")}) {
    if (count != nullptr) return std::strtol(count, nullptr, 10);
  }
  return of_pmix != nullptr ? std::strtol(of_pmix, nullptr, 10) : 1;
}

}  // namespace

#ifdef BITKIN_HAS_MPI

namespace {

/// Calls move(data, bytes) for the text's size and then its pieces, which sends it or receives it. MPI counts in int.
template <class Move>
void move_text(std::string& text, Move const& move) {
  constexpr std::size_t piece = std::size_t{1} << 30;
  std::size_t size = text.size();
  move(&size, int{sizeof size});
  text.resize(size);
  for (std::size_t done = 0; done < size; done += piece)
    move(text.data() + done, static_cast<int>(std::min(piece, size - done)));
}

}  // namespace

void Ranks::start() {
  long const launched = launched_processes();
  if (launched <= 1) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  int found = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &found);
  if (provided < MPI_THREAD_FUNNELED) throw Error(mpi_version() + " was built without threads, which bitkin needs");
  if (found == 1) {
    throw Error(concat("the launcher started ", launched, " processes, but ", mpi_version(),
                       " finds only this one; use that library's own mpirun, or srun --mpi=pmix"));
  }
  count_ = found;
  MPI_Comm_rank(MPI_COMM_WORLD, &number_);

  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, number_, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local_number_);
  MPI_Comm_size(node, &local_count_);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(local_count_);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, node);
  MPI_Comm_free(&node);
  auto const overlaps = [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  };
  sharing_cores_ = std::max(1, static_cast<int>(std::count_if(all.begin(), all.end(), overlaps)));
}

void Ranks::end() const {
  if (count_ > 1) MPI_Finalize();
}

void Ranks::take_highest(int* values, int size) const {
  if (count_ == 1) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values, size, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  // A blocking call would spin on a core that has work to do.
  for (int is_over = 0; MPI_Request_get_status(request, &is_over, MPI_STATUS_IGNORE), is_over == 0;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

std::vector<std::string> Ranks::gather(std::string own) const {
  if (!is_first()) {
    move_text(own, [](void* data, int bytes) { MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD); });
    return {};
  }
  std::vector<std::string> all(count_);
  all[0] = std::move(own);
  for (int rank = 1; rank < count_; ++rank) {
    move_text(all[rank], [rank](void* data, int bytes) {
      MPI_Recv(data, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }
  return all;
}

std::string Ranks::broadcast(std::string of_first) const {
  if (count_ > 1)
    move_text(of_first, [](void* data, int bytes) { MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD); });
  return of_first;
}

std::string mpi_version() {
  char text[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(text, &length);
  std::string const whole = text;
  return whole.substr(0, whole.find_first_of(",\n"));
}

#else

void Ranks::start() {
  if (launched_processes() <= 1) return;
  throw InputError(concat("a launcher started ", launched_processes(),
                          " processes, but this bitkin was built without MPI; build it with -DBITKIN_MPI=ON, or give "
                          "each process --no-mpi and a part of its own with --parallel"));
}

void Ranks::end() const {}
void Ranks::take_highest(int* /*values*/, int /*size*/) const {}
std::vector<std::string> Ranks::gather(std::string own) const { return {std::move(own)}; }
std::string Ranks::broadcast(std::string of_first) const { return of_first; }
std::string mpi_version() { return ""; }

#endif

}  // namespace bitkin::app
