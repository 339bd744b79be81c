#include "ui/runs/resume_offer.h"

#include <QPushButton>

#include "ui/session/session.h"

namespace hone::ui {
namespace {

const Run* interrupted_run(const Session& session) {
  const std::vector<Run>& runs = session.document.project().runs;
  const bool offered = !runs.empty() && runs.back().state == Run::State::Interrupted && !session.training.active();
  return offered ? &runs.back() : nullptr;
}

}  // namespace

ResumeOffer::ResumeOffer(Session& session) : Notice(tr("Interrupted run"), true), session_(session) {
  add_action(button(tr("Resume"), [this] {
    if (const Run* run = interrupted_run(session_)) session_.training.enqueue({.resumed = run->folder});
  }));
  connect(this, &Notice::dismissed, this, [this] {
    if (const Run* run = interrupted_run(session_)) declined_ = run->number;
  });
  connect(&session.document, &Document::opened, this, [this] { declined_ = 0; });
  connect(&session.document, &Document::runs_changed, this, &ResumeOffer::refresh);
  connect(&session.training, &Training::state_changed, this, &ResumeOffer::refresh);
}

void ResumeOffer::refresh() {
  const Run* run = interrupted_run(session_);
  if (!run || run->number == declined_) return show_text({});
  show_text(tr("%1 was interrupted. It can carry on from its last finished epoch.").arg(run_title(*run)));
}

}  // namespace hone::ui
