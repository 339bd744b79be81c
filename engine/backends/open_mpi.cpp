// Open MPI is loaded only under its launcher, so that Hone neither builds nor starts with it. Its handles are the
// addresses of objects in the library. It ends all ranks on any error, so no call's result is checked.
#include <dlfcn.h>

#include <QtGlobal>
#include <algorithm>
#include <chrono>
#include <thread>

#include "engine/backends/group.h"
#include "engine/model/error.h"

namespace hone {
namespace {

class OpenMpi : public Group {
 public:
  OpenMpi() {
    constexpr int kSerializedThreads = 2;
    int provided = 0;
    call("MPI_Init_thread", kNull, kNull, kSerializedThreads, &provided);
    call("MPI_Comm_rank", world_, &rank_);
    call("MPI_Comm_size", world_, &size_);
  }
  ~OpenMpi() override { call("MPI_Finalize"); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void start_sum(std::span<float> values) override {
    void* const in_place = reinterpret_cast<void*>(1);
    call("MPI_Iallreduce", in_place, values.data(), count_of_items(values.size()), float_, sum_, world_,
         &requests_.emplace_back());
  }

  void advance_sums() override {
    int done = 0;
    if (!requests_.empty()) test_all_(count_of_items(requests_.size()), requests_.data(), &done, nullptr);
  }

  void finish_sums() override {
    call("MPI_Waitall", count_of_items(requests_.size()), requests_.data(), kNull);
    requests_.clear();
  }

  void broadcast(std::span<std::byte> bytes, int from) override {
    call("MPI_Bcast", bytes.data(), count_of_items(bytes.size()), byte_, from, world_);
  }

  std::string ask(const std::string& question) override {
    send(question, 0);
    // Waiting in MPI would keep a core busy.
    for (Status status;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
      if (has_message(status)) return receive(status);
    }
  }

  bool reply(const std::function<std::string(const std::string&)>& answer) override {
    Status status;
    if (!has_message(status)) return false;
    send(answer(receive(status)), status.source);
    return true;
  }

  [[noreturn]] void abort(int status) override {
    call("MPI_Abort", world_, status);
    std::_Exit(status);
  }

 private:
  struct Status {
    int source = 0, tag = 0, error = 0, cancelled = 0;
    size_t count = 0;
  };
  static constexpr void* kNull = nullptr;

  static void* load() {
    void* library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    require(library,
            "Hone was started as one of several ranks, but finds no Open MPI. Install the package openmpi-bin");
    return library;
  }

  static int count_of_items(size_t count) {
    require(count <= INT32_MAX, "ranks cannot exchange more than 2^31 values at once");
    return static_cast<int>(count);
  }

  void* find(const char* name) const {
    void* symbol = dlsym(library_, name);
    require(symbol, "the MPI library lacks {}. Use Open MPI 4 or later", name);
    return symbol;
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    reinterpret_cast<int (*)(Arguments...)>(find(name))(arguments...);
  }

  void send(const std::string& text, int to) const {
    call("MPI_Send", text.data(), count_of_items(text.size()), byte_, to, 0, world_);
  }

  bool has_message(Status& status) const {
    constexpr int kAnySource = -1;
    int found = 0;
    call("MPI_Iprobe", kAnySource, 0, world_, &found, &status);
    return found != 0;
  }

  std::string receive(Status status) const {
    int length = 0;
    call("MPI_Get_count", &status, byte_, &length);
    std::string text(length, '\0');
    call("MPI_Recv", text.data(), length, byte_, status.source, 0, world_, kNull);
    return text;
  }

  void* library_ = load();
  void* world_ = find("ompi_mpi_comm_world");
  void* byte_ = find("ompi_mpi_byte");
  void* float_ = find("ompi_mpi_float");
  void* sum_ = find("ompi_mpi_op_sum");
  int (*test_all_)(int, void**, int*, void*) = reinterpret_cast<decltype(test_all_)>(find("MPI_Testall"));
  int rank_ = 0;
  int size_ = 1;
  std::vector<void*> requests_;
};

}  // namespace

int launched_rank() { return qEnvironmentVariableIntValue("PMIX_RANK"); }

int ranks_on_this_machine() { return std::max(1, qEnvironmentVariableIntValue("OMPI_COMM_WORLD_LOCAL_SIZE")); }

std::unique_ptr<Group> join_ranks() {
  const int launched = qEnvironmentVariableIntValue(
      qEnvironmentVariableIsSet("OMPI_COMM_WORLD_SIZE") ? "OMPI_COMM_WORLD_SIZE" : "SLURM_STEP_NUM_TASKS");
  if (launched <= 1) return nullptr;
  require(qEnvironmentVariableIsSet("PMIX_RANK"),
          "srun has started {} copies of Hone that cannot find each other. Give srun its option mpi=pmix",
          launched);
  return std::make_unique<OpenMpi>();
}

}  // namespace hone
