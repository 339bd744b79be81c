#include "engine/train/cross_validation.h"
#include "engine/model/error.h"

#include <algorithm>

namespace hone {

Training without_fold(const Training& training, int fold) {
  const auto in_fold = [&](int sample) {
    return training.train.turns[sample] >= 0 && training.train.turns[sample] % training.recipe.folds == fold;
  };
  Training part = training;
  part.validation = training.train;
  std::erase_if(part.train.indices, [&](int sample) {
    const int turn = training.train.turns[sample];
    return (turn < -1 ? -2 - turn : turn) % training.recipe.folds == fold;
  });
  std::erase_if(part.validation.indices, std::not_fn(in_fold));
  part.recipe.folds = 0;
  // A fold that chose its epochs by its own samples would flatter them.
  part.recipe.keep_best = false;
  return part;
}

Evaluation pool_answers(const Problem& problem, std::vector<SampleResult> answers) {
  std::ranges::sort(answers, {}, &SampleResult::sample);
  const std::unique_ptr<Scorer> scorer = problem.scorer();
  Tally tally;
  for (SampleResult& answer : answers) {
    const auto known = [&](const Prediction& one) {
      return static_cast<size_t>(std::get<OneClass>(one).index) < problem.classes().size();
    };
    const auto listed = [&](const Chance& chance) {
      return known(OneClass{chance.index}) && chance.probability >= 0 && chance.probability <= 1;
    };
    require(known(answer.truth) && known(answer.predicted) && std::ranges::all_of(answer.chances, listed),
            "the stored cross-validation has other classes than the run");
    answer.merit = scorer->add(answer.truth, answer.predicted);
    tally.add({answer.loss, answer.merit});
  }
  OutputResult result = finish_scoring(*scorer, tally, std::move(answers));
  return {result.samples.size(), result.score, {result}};
}

}  // namespace hone
