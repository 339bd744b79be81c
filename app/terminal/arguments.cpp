#include "app/terminal/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "engine/format/printable.h"
#include "engine/model/error.h"
#include "engine/search/space.h"
#include "engine/settings/message.h"
#include "engine/starters/starters.h"

namespace hone::terminal {
namespace {

Flag describe(const CLI::Option& option) {
  // Validators add their own words after a colon.
  const std::string type = option.get_type_name();
  Flag flag{{}, type.substr(0, type.find(':')), option.get_description(), option.get_required()};
  for (const std::string& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);
  if (flag.names.empty() && flag.value == "PATH") flag.value = option.get_name();
  return flag;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "hone " HONE_VERSION);
    app_.require_subcommand(1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return printable(with_flags(error.what())) + "\nRun with --help for more information.\n";
    });
    command("inspect", "Show a model's operators, with their shapes and gradient shapes", inspect);
    model().settings(commands::inspect).json();
    command("train", "Fine-tune a model on data", train);
    model().settings(commands::train).edits().output("The tuned model").runs().json();
    command("search", "Try settings around the default recipe, and train the best on all the data",
            search_settings);
    model().settings(commands::train).edits().output("The tuned model").budget().json();
    command("probe", "Try learning rates from 1e-6 to 1, and suggest one", probe);
    model().settings(commands::probe).edits().json();
    command("eval", "Score a model on data", eval);
    model().settings(commands::eval).json();
    current_->add_option("--samples", arguments_.samples, "Write each sample's result to this .csv file")
        ->type_name("PATH");
    current_
        ->add_option("--thresholds", arguments_.thresholds,
                     "Write each class's counts at each threshold to this .csv file")
        ->type_name("PATH");
    command("predict", "Write a model's outputs for data", predict);
    model().settings(commands::predict).output("An .npy, .npz or .csv file, or for a detector a COCO .json file");
    command("features", "Write each sample as the model receives it", features);
    model().settings(commands::predict).output("An .npy file");
    command("boxes", "Save photos with their boxes, as edited, in a format of your choice", save_boxed_photos);
    model().edits().boxes().output("A new folder");

    command("gradients", "Write the output, the loss and the gradients for all the data as one batch", gradients);
    model().settings(commands::gradients).output("An .npz file");
    command("export", "Write a model in another format or precision, or a project's best run", export_file);
    model().settings(commands::convert).output("The new model").json();
    command("audit", "List the likely wrong labels, the duplicates and the outliers", audit_data);
    model().settings(commands::eval).edits().json();
    command("list", "Write the samples with their classes as mended or, without any, as the model labels them",
            list_samples);
    model().settings(commands::eval).edits().output("A .csv file");
    command("map", "Write each sample's place on a map of the model's features", map_data);
    model().settings(commands::predict).output("A .csv file");
    command("tensor", "Write a constant's numbers", save_tensor);
    model().output("An .npy file");
    current_->add_option("TENSOR", arguments_.kind, "Its index or its name")->type_name("TEXT")->required();
    command("explain", "Show what a classifier's answers rest on", explain);
    model().settings(commands::predict).output("A new folder");
    command("compare", "Show how two models or runs differ, layer by layer", compare);
    model().settings(commands::predict).json();
    current_->add_option("OTHER", arguments_.other, "The second model, or a run")->type_name("PATH")->required();
    command("report", "Write one HTML file about a run, or a project's best", report);
    model().output("An .html file");
    command("bench", "Time a training step on made-up samples", bench);
    model().settings(commands::bench).json();
    current_->add_option("--seconds", arguments_.seconds, "How long to measure (default 2)")
        ->type_name("NUMBER")
        ->check(CLI::PositiveNumber);
    current_->add_option("--isa", arguments_.instruction_set,
                         "The vector instructions to use, as AVX2 (default: the best)");
    current_->add_flag("--batch-norm", arguments_.batch_norm,
                       "Restore batch norm first, as the default recipe does");
    current_->add_flag("--integers", arguments_.integers, "Time the forward pass alone, as an 8-bit file is scored")
        ->excludes("--batch-norm");
    command("devices", "List the processor and the OpenCL devices that can train", devices);
    json();
    command("new", "Make a model for your data: a pretrained one for photos, or a small one with random weights",
            make_new);
    blueprint().settings(commands::make_new).output("The new model");
  }

  Invocation parse(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      // The first rank speaks for all, and the launcher would end it before it had if another failed sooner.
      if (launched_rank() > 0) return {};
      return {.status = app_.exit(error) == 0 ? 0 : 2};
    }
    return {chosen_, arguments_, notes_};
  }

  std::vector<Usage> usages() const {
    std::vector<Usage> commands;
    for (const CLI::App* command : app_.get_subcommands({})) {
      commands.push_back({command->get_name(), command->get_description()});
      for (const CLI::Option* option : command->get_options()) commands.back().flags.push_back(describe(*option));
    }
    return commands;
  }

 private:
  void command(const char* name, const char* help, void (*function)(const Arguments&)) {
    current_ = app_.add_subcommand(name, help)->callback([this, function] { chosen_ = function; });
  }

  void store(const Setting& setting, bool refused, const CLI::results_t& values) {
    try {
      require(!refused, "{} has no meaning for this command. Leave it out", setting);
      for (const std::string& value : values) arguments_.flags.add(setting, value);
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
    if (!setting.repeats && std::ranges::count(values, values.back()) < std::ssize(values))
      notes_.push_back(fmt::format("{} is given {} times, and the last counts.", setting, values.size()));
  }

  Parser& settings(Commands command) {
    constexpr std::array kTypes{"PATH", "TEXT", "", "N", "NUMBER", "TEXT"};
    constexpr std::array kGroups{"Data", "Model", "Training"};
    for (const Setting* setting : all_settings()) {
      if ((setting->taken_by & command) == 0) continue;
      const bool refused = (setting->refused_by & command) != 0;
      const CLI::callback_t take = [this, setting, refused](const CLI::results_t& values) {
        store(*setting, refused, values);
        return true;
      };
      current_
          ->add_option("--" + std::string(setting->name), take,
                       refused ? "Has no meaning here, and is refused" : std::string(setting->help))
          ->type_name(kTypes.at(static_cast<size_t>(setting->type)) + std::string(setting->choices))
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
          ->group(kGroups.at(static_cast<size_t>(setting->group)));
    }
    return *this;
  }

  void edit(const std::string& sample, const std::string& label) {
    if (arguments_.flags.edits.try_emplace(sample, label).first->second != label)
      throw CLI::ValidationError("--exclude and --relabel say different things of \"" + sample + "\"");
  }

  Parser& edits() {
    const auto exclude = [this](const std::vector<std::string>& samples) {
      for (const std::string& sample : samples) edit(sample, "");
    };
    const auto relabel = [this](const std::vector<std::pair<std::string, std::string>>& pairs) {
      for (const auto& [sample, label] : pairs) edit(sample, label);
    };
    current_->add_option_function<std::vector<std::string>>("--exclude", exclude, "Leave a sample out, by its name")
        ->type_name("SAMPLE")
        ->allow_extra_args(false)
        ->group("Data");
    current_
        ->add_option_function<std::vector<std::pair<std::string, std::string>>>(
            "--relabel", relabel, "Give a sample another class, or a photo other boxes")
        ->type_name("SAMPLE CLASS")
        ->allow_extra_args(false)
        ->group("Data");
    return *this;
  }

  Parser& model() {
    current_->add_option("MODEL", arguments_.flags.model, "A .tflite or .circle file, or a project's folder")
        ->type_name("PATH")
        ->required();
    return *this;
  }

  Parser& output(const char* help) {
    current_->add_option("-o,--output", arguments_.output, help)->type_name("PATH")->required();
    return *this;
  }

  Parser& json() {
    current_->add_flag("--json", arguments_.json, "Print one JSON object");
    return *this;
  }

  Parser& runs() {
    current_->add_option("--run", arguments_.run, "Keep settings, curves and checkpoints in this project folder")
        ->type_name("PATH");
    CLI::Option* resume = current_->add_flag("--resume", arguments_.resume,
                                             "Carry on from the last checkpoint of the project's last run");
    current_->add_flag("--previous", arguments_.previous, "Resume from the checkpoint before the last")
        ->needs(resume);
    return *this;
  }

  Parser& budget() {
    current_->add_option("--run", arguments_.run, "The project folder that keeps the trials")->type_name("PATH");
    current_->add_option("--trials", arguments_.trials, "How many settings to try (default 10)")
        ->type_name("N")
        ->check(CLI::Range(1, 100'000).description(""));
    current_
        ->add_option("--minutes", arguments_.minutes, "About how long to search, with the winner's last training")
        ->type_name("NUMBER")
        ->check(CLI::Range(1e-3, 1e6).description(""));
    current_
        ->add_option("--max-bytes", arguments_.most_bytes,
                     "The largest file to write. Precisions are then searched too")
        ->type_name("N")
        ->check(CLI::Range(int64_t{1}, int64_t{1} << 40).description(""));
    const auto bound = [this](const std::vector<std::string>& texts) {
      try {
        for (const std::string& text : texts) parse_bound(arguments_.bounds.emplace_back(text));
      } catch (const Error& error) {
        throw CLI::ValidationError(error.what());
      }
    };
    current_
        ->add_option_function<std::vector<std::string>>(
            "--vary", bound,
            "A setting's bounds or values, as length=1..3 or 'precision=float16|int8'. May be repeated")
        ->type_name("TEXT")
        ->allow_extra_args(false);
    current_->add_flag("--resume", arguments_.resume, "Carry on the project's last search, or add trials to it");
    return *this;
  }

  Parser& boxes() {
    const CLI::callback_t take = [this](const CLI::results_t& values) {
      store(keys::data, false, values);
      return true;
    };
    current_->add_option("--data", take, "Photos with boxes. May be repeated")
        ->type_name("PATH")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    current_->add_option("--format", arguments_.kind, "Pascal VOC, COCO JSON or YOLO text")
        ->required()
        ->type_name(std::string(names_of(BoxFormat())))
        ->transform(CLI::IsMember(split_names(names_of(BoxFormat())), CLI::ignore_case).description(""));
    return *this;
  }

  Parser& blueprint() {
    std::string kinds = "auto|mlp|cnn";
    for (const Starter& starter : all_starters()) kinds += "|" + std::string(starter.name);
    current_
        ->add_option("KIND", arguments_.kind,
                     "What suits --data, dense layers, residual convolutions, or a pretrained model to download")
        ->required()
        ->type_name(kinds)
        ->transform(CLI::IsMember(split_names(kinds), CLI::ignore_case).description(""));
    current_
        ->add_option("--weights", arguments_.other,
                     "A pretrained model's model.safetensors, in place of downloading it")
        ->type_name("PATH");
    const auto shape = [this](const std::string& text) {
      for (const std::string& part :
           CLI::detail::split(CLI::detail::find_and_replace(CLI::detail::to_lower(text), "x", ","), ',')) {
        if (!CLI::detail::lexical_cast(CLI::detail::trim_copy(part), arguments_.input.emplace_back()) ||
            arguments_.input.back() < 1) {
          throw CLI::ValidationError("--input takes a shape such as 4 or 28x28x1, not \"" + text + "\"");
        }
      }
    };
    current_
        ->add_option_function<std::string>(
            "--input", shape, "The shape of one sample, as 4 or 28x28x1. A pretrained model's default is 224x224x3")
        ->type_name("SHAPE");
    current_->add_option("--outputs", arguments_.outputs, "Classes, or values to predict, for mlp and cnn")
        ->type_name("N")
        ->check(CLI::Range(1, 100'000));
    current_
        ->add_option("--width", arguments_.width, "Hidden units (default 64), or the first channels (default 16)")
        ->type_name("N")
        ->check(CLI::Range(1, 4096));
    current_->add_flag("--regression", arguments_.regression,
                       "End without a softmax, as a model with one output does");
    return *this;
  }

  CLI::App app_{"Fine-tunes deployed .tflite and .circle models.", "hone"};
  CLI::App* current_ = nullptr;
  Arguments arguments_;
  std::vector<std::string> notes_;
  void (*chosen_)(const Arguments&) = nullptr;
};

}  // namespace

Invocation parse_arguments(int count, char** words) { return Parser().parse(count, words); }

std::vector<Usage> command_usages() { return Parser().usages(); }

}  // namespace hone::terminal
