#include "engine/search/desk.h"

#include <utility>

#include "engine/runs/project.h"
#include "engine/runs/stored_fields.h"

namespace hone {
namespace {

template <class Message>
std::string as_text(const Message& message) {
  return fields::encode(message).dump();
}

}  // namespace

DeskReply call_desk(Group& group, const DeskCall& call) {
  return fields::decode<DeskReply>(Json::parse(group.ask(as_text(call))));
}

Desk::Desk(SearchState search, Path project, Group* group, std::function<void(const SearchState&, int)> ended)
    : search_(std::move(search)),
      project_(std::move(project)),
      scheduler_(search_, [this] { return std::stoi(add_run(project_).filename()); }),
      ended_(std::move(ended)) {
  write_search(project_, search_);
  if (group) server_ = std::jthread([this, group](const std::stop_token& stop) { serve(*group, stop); });
}

void Desk::serve(Group& group, const std::stop_token& stop) {
  int working = group.size() - 1;
  const auto respond = [&](const std::string& text) {
    const auto call = fields::decode<DeskCall>(Json::parse(text));
    const DeskReply reply = answer(call);
    if (call.kind == DeskCall::Kind::Next && !reply.work && !reply.goes_on) --working;
    return as_text(reply);
  };
  try {
    while (working > 0 && !stop.stop_requested()) {
      if (!group.reply(respond)) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  } catch (const std::exception& error) {
    // The rank that asked would wait for ever.
    fmt::print(stderr, "hone: {}\n", error.what());
    group.abort(1);
  }
}

DeskReply Desk::answer(const DeskCall& call) {
  using enum DeskCall::Kind;
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  search_.seconds += std::chrono::duration<double>(now - std::exchange(counted_, now)).count();
  DeskReply reply;
  switch (call.kind) {
    case Next:
      reply.work = scheduler_.next();
      reply.goes_on = scheduler_.busy();
      if (!reply.work) return reply;
      break;
    case Rung: reply.goes_on = scheduler_.passes(call.work.trial, call.rung, call.standing); break;
    case Finished: scheduler_.finish(call.work, call.result); break;
    case Stopped: scheduler_.end_trial(call.work, TrialState::Stopped); break;
    case Failed: scheduler_.end_trial(call.work, TrialState::Failed, call.problem); break;
    case GivenBack: scheduler_.give_back(call.work); break;
  }
  write_search(project_, search_);
  if (ended_ && (call.kind == Finished || call.kind == Stopped || call.kind == Failed))
    ended_(search_, call.work.trial);
  return reply;
}

SearchState Desk::close(bool complete) {
  if (server_.joinable()) server_.join();
  if (complete) scheduler_.close();
  write_search(project_, search_);
  return search_;
}

}  // namespace hone
