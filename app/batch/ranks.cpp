#include "app/batch/ranks.hpp"

#include <bitkin/core/errors.hpp>

#ifdef BITKIN_HAS_MPI
#include <mpi.h>
#endif
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <thread>

namespace bitkin::app {
namespace {

std::optional<long> number_in_environment(char const* name) {
  char const* const text = std::getenv(name);
  return text == nullptr ? std::nullopt : std::optional(std::strtol(text, nullptr, 10));
}

/// What the environment reveals about the launcher that started this process.
struct Launch {
  /// A lower bound.
  long processes = 1;
  bool may_have_others = false;
};

Launch find_launch() {
  // Open MPI's mpirun sets the first, and launchers with PMI the second.
  for (char const* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (std::optional<long> const count = number_in_environment(name)) return {*count, *count > 1};
  }
  // PMIx and HPE's PALS tell each process its rank, but only MPI knows how many there are.
  std::optional<long> const pals_rank = number_in_environment("PALS_RANKID");
  std::optional<long> const rank = pals_rank ? pals_rank : number_in_environment("PMIX_RANK");
  if (!rank) return {};
  if (std::optional<long> const tasks = number_in_environment("SLURM_STEP_NUM_TASKS"); tasks && !pals_rank)
    return {*tasks, *tasks > 1};
  return {std::max(*rank + 1, number_in_environment("PALS_LOCAL_SIZE").value_or(1)), true};
}

}  // namespace

#ifdef BITKIN_HAS_MPI

namespace {

/// Calls transfer(data, bytes), a send or a receive, for the text's size and then its pieces. MPI's counts are ints.
template <class Transfer>
void transfer_text(std::string& text, Transfer const& transfer) {
  constexpr std::size_t piece = std::size_t{1} << 30;
  std::size_t size = text.size();
  transfer(&size, int{sizeof size});
  text.resize(size);
  for (std::size_t done = 0; done < size; done += piece)
    transfer(text.data() + done, static_cast<int>(std::min(piece, size - done)));
}

}  // namespace

void Ranks::start() {
  Launch const launch = find_launch();
  if (!launch.may_have_others) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  int found = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &found);
  if (provided < MPI_THREAD_FUNNELED) throw Error(mpi_version() + " was built without threads, which bitkin needs");
  if (found == 1 && launch.processes > 1) {
    throw Error(
        "the launcher started {} processes, but {} finds only this one; use that library's own mpirun, or srun "
        "--mpi=pmix",
        launch.processes, mpi_version());
  }
  if (found == 1) return void(MPI_Finalize());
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

void Ranks::all_reduce_max(int* values, int size) const {
  if (count_ == 1) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values, size, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
  // A blocking call would spin on a core that has work to do.
  for (int is_complete = 0; MPI_Request_get_status(request, &is_complete, MPI_STATUS_IGNORE), is_complete == 0;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void Ranks::all_reduce_sum(double* values, Index count) const {
  // MPI allocates buffers as large as a piece.
  constexpr Index piece = Index{1} << 20;
  for (Index done = 0; count_ > 1 && done < count; done += piece)
    MPI_Allreduce(MPI_IN_PLACE, values + done, static_cast<int>(min(piece, count - done)), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
}

std::vector<std::string> Ranks::gather(std::string own) const {
  if (!is_first()) {
    transfer_text(own, [](void* data, int bytes) { MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD); });
    return {};
  }
  std::vector<std::string> all(count_);
  all[0] = std::move(own);
  for (int rank = 1; rank < count_; ++rank) {
    transfer_text(all[rank], [rank](void* data, int bytes) {
      MPI_Recv(data, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }
  return all;
}

std::string Ranks::broadcast(std::string from_root) const {
  if (count_ > 1)
    transfer_text(from_root, [](void* data, int bytes) { MPI_Bcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD); });
  return from_root;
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
  if (find_launch().processes <= 1) return;
  throw InputError(
      "a launcher started {} processes, but this bitkin was built without MPI; build it with -DBITKIN_MPI=ON, or give "
      "each process --no-mpi and a part of its own with --parallel",
      find_launch().processes);
}

void Ranks::end() const {}
void Ranks::all_reduce_max(int* /*values*/, int /*size*/) const {}
void Ranks::all_reduce_sum(double* /*values*/, Index /*count*/) const {}
std::vector<std::string> Ranks::gather(std::string own) const { return {std::move(own)}; }
std::string Ranks::broadcast(std::string from_root) const { return from_root; }
std::string mpi_version() { return ""; }

#endif

}  // namespace bitkin::app
