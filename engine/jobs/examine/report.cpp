#include "engine/jobs/examine/report.h"

#include <algorithm>

#include "engine/export/differences.h"
#include "engine/export/output_checks.h"
#include "engine/jobs/convert.h"
#include "engine/jobs/examine/html.h"
#include "engine/jobs/pictures.h"
#include "engine/jobs/review.h"
#include "engine/model/error.h"
#include "engine/settings/command_line.h"
#include "engine/setup/further_data.h"
#include "engine/setup/load_data.h"

namespace hone {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string three_digits(double value) { return std::isnan(value) ? "" : fmt::format("{:.3f}", value); }

void add_scores(HtmlPage& page, const RunReview& review, const Progress& progress) {
  const std::string headline = review.run.headline();
  const std::string basis = describe_basis(review.basis, review.after.samples);
  Rows rows{{"Model", "Scored on", "Score"},
            {review.run.spec.has_new_head() ? "Before training, with its new head" : "Original", basis,
             describe_score(review.before.score, headline, review.before.samples)},
            {"Tuned file", basis, describe_score(review.after.score, headline, review.after.samples)}};
  if (const Examples& test = review.written.test; test.size() > 0) {
    rows.push_back({"Tuned file", fmt::format("{} test samples", test.size()),
                    describe_score(evaluate(review.written, review.written.model.graph(), test, progress).score,
                                   headline, test.size())});
  }
  page.table(rows);
  if (review.basis == Basis::Training)
    page.paragraph("The model has trained on those samples, so they flatter it.");
  if (const std::string caveat = describe_few_groups(review.run.spec); !caveat.empty()) page.paragraph(caveat);
  const auto [better, worse] = count_changes(review.before.outputs[0].samples, review.after.outputs[0].samples);
  if (headline != "loss")
    page.paragraph(
        fmt::format("Training has made the answers for {} samples better, and for {} worse.", better, worse));
  if (review.retention) page.list(describe_retention(*review.retention));
}

void add_classes(HtmlPage& page, const RunReview& review) {
  const std::vector<std::string> names = review.run.classes();
  const std::vector<ClassResult>&before = review.before.outputs[0].classes,
        &after = review.after.outputs[0].classes;
  Rows rows{{"Class", "Count", "Recall before", "Recall", "Precision"}};
  for (size_t index = 0; index < std::min(names.size(), after.size()); ++index) {
    if (after[index].occurs())
      rows.push_back({names[index], std::to_string(after[index].count),
                      three_digits(index < before.size() ? before[index].recall() : NAN),
                      three_digits(after[index].recall()), three_digits(after[index].precision())});
  }
  if (rows.size() == 1) return;
  page.heading("Classes");
  page.table(rows);
}

void add_mistakes(HtmlPage& page, const RunReview& review) {
  constexpr size_t kMostMistakes = 24;
  std::vector<SampleResult> worst = review.after.outputs[0].samples;
  std::erase_if(worst, [](const SampleResult& sample) { return sample.merit == 1 || std::isnan(sample.loss); });
  std::ranges::sort(worst, std::greater(), &SampleResult::loss);
  worst.resize(std::min(worst.size(), kMostMistakes));
  if (worst.empty()) return;
  const Examples& scored = review.run.scored();
  const std::vector<std::string> names = review.run.classes();
  std::vector<HtmlPage::Figure> figures;
  std::vector<std::string> lines;
  for (const SampleResult& sample : worst) {
    const auto *truth = std::get_if<OneClass>(&sample.truth), *answer = std::get_if<OneClass>(&sample.predicted);
    lines.push_back(scored.dataset->name(sample.sample) + ": " +
                    (truth && answer
                         ? fmt::format("{} taken for {}", names.at(truth->index), names.at(answer->index))
                         : fmt::format("loss {:.3g}", sample.loss)));
    if (scored.dataset->form.shows_picture())
      figures.push_back({encode_picture(picture_of(scored, sample.sample), "JPEG"), lines.back()});
  }
  page.heading("The worst mistakes");
  figures.empty() ? page.list(lines) : page.gallery(figures);
}

void add_curves(HtmlPage& page, const Curves& curves, const std::string& headline) {
  page.heading("Training");
  for (const std::string& metric : std::set<std::string>{"loss", headline}) {
    HtmlPage::Series training{"training"}, validation{"validation"};
    for (const EpochPoint& point : curves.epochs) {
      training.points.emplace_back(point.epoch, point.train[metric]);
      validation.points.emplace_back(point.epoch, point.validation[metric]);
    }
    page.chart(metric_title(metric), {training, validation});
  }
}

}  // namespace

void write_report(const Run& run, const Path& output, const Progress& progress, const Setup* lender) {
  require(extension_of(output) == ".html" || extension_of(output) == ".htm", "the name {} must end in .html",
          output.string());
  check_output(input_files(run.settings), output);
  RunReview review = review_run(run, progress, lender);
  const OpenedRun& task = review.run;
  if (task.train.dataset) {
    reload_test_data(review.run, {}, progress);
    review.written.test = for_written_file(task, task.test);
    if (task.test.size() > 0) review.written.test.problems = review.written.problems;
  }
  HtmlPage page(fmt::format("{}: {}", run.settings.model.filename().string(), run.name));
  page.paragraph(fmt::format("{} It keeps the weights of epoch {}.", describe_split(task.spec), run.kept_epoch));
  if (task.data != FoundData::Same) page.paragraph(describe_found_data(task));
  page.list(task.remarks.warnings);
  if (!review.after.outputs.empty()) {
    page.heading("Scores");
    add_scores(page, review, progress);
    add_classes(page, review);
    add_mistakes(page, review);
  }
  add_curves(page, read_curves(run.folder), task.headline());
  page.heading("What differs from the deployed file");
  page.list(list_differences(choose_graph(task.file, task.spec.focus),
                             choose_graph(review.written.file, review.written.spec.focus)));
  page.heading("Data and settings");
  Rows rows{{"Setting", "Value", "Decided by"}};
  for (const Setting* setting : run.chosen.given())
    rows.push_back(
        {std::string(setting->title), run.chosen.text(*setting), run.settings.has(*setting) ? "the user" : "Hone"});
  page.table(rows);
  page.paragraph("This command repeats the run:");
  page.code(as_command(run.settings, "tuned" + extension_of(run.settings.model)));
  write_file(output, page.bytes());
}

}  // namespace hone
