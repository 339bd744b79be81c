// Workers get their trainings from one desk, which the first rank keeps, and bring their results there.
#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "engine/backends/group.h"
#include "engine/search/scheduler.h"

namespace hone {

struct DeskCall {
  enum class Kind { Next, Rung, Finished, Stopped, Failed, GivenBack };
  Kind kind = Kind::Next;
  Work work;
  int rung = 0;
  double standing = 0;
  FoldResult result;
  std::string problem;

  HONE_FIELDS(kind, work, rung, standing, result, problem)
};
constexpr std::string_view names_of(DeskCall::Kind) { return "next|rung|finished|stopped|failed|given-back"; }

struct DeskReply {
  std::optional<Work> work;
  bool goes_on = false;  ///< At a rung, the training. Without work, the search: ask again soon.

  HONE_FIELDS(work, goes_on)
};

/// Calls the first rank's desk from another rank.
DeskReply call_desk(Group& group, const DeskCall& call);

/// Stores the search after every change.
class Desk {
 public:
  /// `ended` hears of each training that has ended, perhaps on another thread. A thread of the desk's own replies
  /// to a group, which is its alone until each of the other ranks has been told that nothing is left.
  Desk(SearchState search, Path project, Group* group, std::function<void(const SearchState&, int trial)> ended);

  DeskReply answer(const DeskCall& call);
  /// Waits for that thread.
  SearchState close(bool complete);

 private:
  using Clock = std::chrono::steady_clock;
  void serve(Group& group, const std::stop_token& stop);

  std::mutex mutex_;
  SearchState search_;
  Path project_;
  Scheduler scheduler_;
  std::function<void(const SearchState&, int)> ended_;
  Clock::time_point counted_ = Clock::now();
  std::jthread server_;
};

}  // namespace hone
