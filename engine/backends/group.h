#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hone {

/// Programs that work on one job, each with its rank. Unless a function says otherwise, every rank must call it,
/// and in the same order. For one thread at a time.
class Group {
 public:
  virtual ~Group() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Begins to replace the values with their sum over the ranks. They must be left alone until finish_sums().
  virtual void start_sum(std::span<float> values) = 0;
  /// Helps those sums along, and returns at once. A rank may call it as often as it likes.
  virtual void advance_sums() = 0;
  virtual void finish_sums() = 0;

  /// Gives every rank the bytes of rank `from`.
  virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
  std::string broadcast_text(std::string text, int from = 0);
  /// Each rank's text, in order.
  std::vector<std::string> gather(const std::string& own);

  /// Between two ranks only: another one asks rank 0, and waits for the reply.
  virtual std::string ask(const std::string& question) = 0;
  /// Rank 0 replies to one question. False, at once, if none waits.
  virtual bool reply(const std::function<std::string(const std::string&)>& answer) = 0;

  /// Ends all ranks at once.
  [[noreturn]] virtual void abort(int status) = 0;
};

/// The rank that mpirun or srun gave this program. 0 also if neither started it.
int launched_rank();
/// How many ranks mpirun has put on this machine, or else 1.
int ranks_on_this_machine();

/// The programs that were started along with this one, or null if it is alone. Only then is MPI loaded. Call it
/// once.
std::unique_ptr<Group> join_ranks();

}  // namespace hone
