#include "engine/jobs/ranks.h"

#include <algorithm>

#include "engine/runs/spec_file.h"
#include "engine/train/checkpoint.h"

namespace hone {
namespace {

void require_same(Group& group, uint64_t hash, std::string_view what, std::string_view remedy) {
  const std::vector<std::string> hashes = group.gather(std::to_string(hash));
  const auto other = std::ranges::find_if(hashes, [&](const std::string& one) { return one != hashes.front(); });
  if (other != hashes.end())
    throw SharedError(fmt::format("rank {} has {} than rank 0. {}", other - hashes.begin(), what, remedy));
}

}  // namespace

std::shared_ptr<const Setup> set_up_together(Group* group,
                                             const std::function<std::shared_ptr<const Setup>()>& set_up) {
  if (!group) return set_up();
  std::shared_ptr<const Setup> setup;
  std::string problem;
  try {
    setup = set_up();
  } catch (const Error& error) {
    problem = error.what();
  }
  const std::vector<std::string> problems = group->gather(problem);
  const auto first = std::ranges::find_if_not(problems, &std::string::empty);
  if (first == problems.begin()) throw SharedError(*first);
  if (first != problems.end()) throw SharedError(fmt::format("on rank {}, {}", first - problems.begin(), *first));
  require_same(*group, content_hash(setup->file.source.span()), "another model", "Give each the same file");
  require_same(*group, setup->spec.data.hash, "other data", "Give each the same files");
  require_same(*group, hash_of_spec(setup->spec), "another split or recipe",
               fmt::format("Give each the same settings and, if their processors differ, {}",
                           keys::compute.with("float32")));
  return setup;
}

std::string describe_ranks(const Task& task, int ranks) {
  const Recipe& recipe = task.spec.recipe;
  const int unit = std::max(1, recipe.main_stage().norm_group);
  const int busy = (recipe.batch - 1) / unit + 1;
  if (busy >= ranks) return fmt::format("{} ranks share each batch of {}.", ranks, recipe.batch);
  return fmt::format("Only {} of the {} ranks have a part of each batch. To use all, give {}.", busy, ranks,
                     keys::batch.with(std::to_string(ranks * unit)));
}

std::optional<TrainState> share_state(Group& group, const Task& task, std::optional<TrainState> state) {
  const Graph& graph = task.model.graph();
  const std::string stored = group.broadcast_text(
      state ? std::string(encode_checkpoint(*state, graph, {.model = graph_hash(graph)}).text()) : "");
  if (group.rank() == 0 || stored.empty()) return state;
  return decode_checkpoint(to_bytes(stored), graph).state;
}

}  // namespace hone
