#include "engine/train/clips.h"

#include "engine/data/sound/calls.h"
#include "engine/kernels/threads.h"

namespace hone {
namespace {

/// Gives a streaming model its variables, for several streams side by side.
class Streams {
 public:
  Streams(const Streaming& stream, const Plan& plan) : executor_(plan), batch_(plan, true) {
    for (const Streaming::Variable& variable : stream.variables)
      first_.insert(first_.end(), variable.first.begin(), variable.first.end());
  }

  /// `next(i)` gives stream i's input, for as many calls as `counts` says. Returns each one's outputs.
  std::vector<std::vector<float>> run(const std::vector<int64_t>& counts,
                                      const std::function<std::span<const float>(size_t)>& next) {
    std::vector<std::vector<float>> outputs(counts.size());
    std::vector<std::vector<float>> states(counts.size(), first_);
    for (int64_t call = 0; !counts.empty() && call < std::ranges::max(counts); ++call) {
      batch_.size = 0;
      for (size_t stream = 0; stream < counts.size(); ++stream) {
        if (call >= counts[stream]) continue;
        const std::span<float> input = batch_.input(batch_.size++);
        std::ranges::copy(states[stream], std::ranges::copy(next(stream), input.begin()).out);
      }
      executor_.forward(batch_);
      for (size_t stream = 0, place = 0; stream < counts.size(); ++stream) {
        if (call >= counts[stream]) continue;
        const std::span<float> made = batch_.output(static_cast<int>(place++));
        outputs[stream].insert(outputs[stream].end(), made.begin(), made.begin() + width());
        std::ranges::copy(made.last(first_.size()), states[stream].begin());
      }
    }
    return outputs;
  }

  int64_t width() const { return batch_.output_floats - std::ssize(first_); }

 private:
  Executor executor_;
  Batch batch_;
  std::vector<float> first_;
};

/// The zeros before a clip, in which the model settles.
int64_t lead_of(const Hearing& hearing, const Clip& clip) {
  const int64_t second = hearing.front_end.rate;
  return second + (hearing.place == ClipPlace::Centre ? std::max<int64_t>(0, second - clip.length) / 2 : 0);
}

Calls calls_of(const Sounds& sounds, const Clip& clip) {
  const Hearing& hearing = sounds.hearing();
  const int64_t first = -lead_of(hearing, clip);
  const int64_t heard = std::max(clip.length, hearing.samples_in(1)) + hearing.samples_in(1.5);
  return {sounds, clip, first, first + std::max(heard, hearing.front_end.framing.samples(hearing.call_frames))};
}

/// A trigger may fire at any call but the first few. Any other model answers a fifth of a second after a word.
Course course_of(const Hearing& hearing, const Clip& clip, std::span<const float> outputs, int64_t width,
                 bool fires) {
  const int64_t rows = std::ssize(outputs) / width;
  const auto call_at = [&](int64_t sample) {
    return std::min((lead_of(hearing, clip) + sample) / hearing.step(), rows - 1);
  };
  const int64_t end = clip.loud_until + hearing.samples_in(0.2);
  const int64_t first = fires ? std::min(hearing.samples_in(0.75) / hearing.step(), rows - 1)
                              : call_at(hearing.takes_as_word(clip) ? end : std::min(end, hearing.window()));
  const int64_t last = fires ? rows - 1 : call_at(end);
  return {outputs.subspan(first * width, (last - first + 1) * width), width, hearing.seconds_in(hearing.step()),
          hearing.seconds_in(clip.length),
          static_cast<int>(std::max<int64_t>(1, hearing.samples_in(0.15) / hearing.step()))};
}

void run_given_calls(const Graph& graph, PlanRequest request, const Examples& examples,
                     const CourseVisitor& visit) {
  request.batch = request.threads = 1;
  Streams streams(*examples.stream, plan_call(*examples.stream, graph, request));
  std::vector<float> input(elements(examples.dataset->inputs->shape()));
  auto sample = examples.indices.begin();
  const auto outputs = streams.run({std::ssize(examples)}, [&](size_t) {
    examples.read(*sample++, std::nullopt, input);
    return std::span<const float>(input);
  });
  for (int64_t row = 0; row < std::ssize(examples); ++row)
    visit(examples.indices[row],
          {std::span(outputs.front()).subspan(row * streams.width(), streams.width()), streams.width()});
}

void each_window(const Plan& plan, const Feed& windows, const CourseVisitor& visit) {
  const Sounds& sounds = *windows.examples().dataset->sounds;
  const Hearing& hearing = sounds.hearing();
  Executor executor(compile(plan.graph, {.batch = plan.request.batch,
                                         .threads = plan.request.threads,
                                         .backend = plan.request.backend,
                                         .inputs = plan.request.inputs,
                                         .outputs = plan.request.outputs,
                                         .arithmetic = plan.request.arithmetic}));
  Batch batch(executor.plan(), true);
  std::vector<float> rows;
  windows.each_batch(batch, [&](std::span<const int> some) {
    executor.forward(batch);
    for (int place = 0; place < batch.size; ++place) {
      rows.insert(rows.end(), batch.output(place).begin(), batch.output(place).end());
      const int clip = sounds.windows()[some[place]].clip;
      if (some[place] + 1 < sounds.first_window(clip + 1)) continue;
      visit(clip, {rows, batch.output_floats, hearing.seconds_in(hearing.step()),
                   hearing.seconds_in(sounds.clips()[clip].length)});
      rows.clear();
    }
  });
}

void each_call(const Graph& graph, const PlanRequest& request, const Examples& examples,
               const CourseVisitor& visit) {
  const PlanRequest plain{.batch = 16, .outputs = request.outputs, .arithmetic = request.arithmetic};
  if (!examples.dataset->sounds) return run_given_calls(graph, plain, examples, visit);
  const Sounds& sounds = *examples.dataset->sounds;
  const Plan plan = plan_call(*examples.stream, graph, plain);
  // A call is too little work to share, so each thread has streams of its own.
  std::vector<std::unique_ptr<Streams>> lanes;
  while (std::ssize(lanes) < request.threads) lanes.push_back(std::make_unique<Streams>(*examples.stream, plan));
  for (std::span rest(examples.indices); !rest.empty();) {
    std::span round = rest.first(std::min(rest.size(), lanes.size() * plain.batch));
    // A thread reads on in one file, and would start again each time if it had two.
    const auto is_long = [&](int clip) {
      return sounds.clips()[clip].length > sounds.hearing().samples_in(kLongRecordingSeconds);
    };
    if (std::ranges::count_if(round, is_long) > 1) round = round.first(std::min(round.size(), lanes.size()));
    std::vector<std::vector<std::vector<float>>> outputs(lanes.size());
    const auto run_lane = [&](int lane) {
      std::vector<Calls> calls;
      std::vector<int64_t> counts;
      for (size_t place = lane; place < round.size(); place += lanes.size())
        counts.push_back(calls.emplace_back(calls_of(sounds, sounds.clips()[round[place]])).count());
      std::vector<float> input;
      outputs[lane] = lanes[lane]->run(counts, [&](size_t stream) {
        const std::span<const float> features = calls[stream].next();
        input.assign(features.begin(), features.end());
        normalize(examples.normalization, input);
        return std::span<const float>(input);
      });
    };
    parallel_for(static_cast<int>(lanes.size()), std::ref(run_lane));
    for (size_t place = 0; place < round.size(); ++place) {
      visit(round[place],
            course_of(sounds.hearing(), sounds.clips()[round[place]],
                      outputs[place % lanes.size()][place / lanes.size()], lanes.front()->width(), examples.fires));
    }
    rest = rest.subspan(round.size());
  }
}

}  // namespace

bool runs_by_call(const Examples& examples) {
  if (!examples.stream) return false;
  return examples.dataset->has_clips() ||
         elements(examples.dataset->inputs->shape()) == elements(examples.stream->call_shape());
}

bool has_courses(const Examples& examples) { return examples.dataset->has_clips() || runs_by_call(examples); }

Plan plan_call(const Streaming& stream, const Graph& graph, PlanRequest request) {
  request.inputs = graph.inputs;
  if (request.outputs.empty()) request.outputs = graph.outputs;
  for (const Streaming::Variable& variable : stream.variables) {
    request.inputs.push_back(variable.read);
    request.outputs.push_back(variable.written);
  }
  return compile(stream.restore(graph), std::move(request));
}

void each_course(const Plan& plan, const Examples& examples, const Feed& windows, const CourseVisitor& visit) {
  runs_by_call(examples) ? each_call(plan.graph, plan.request, examples, visit) : each_window(plan, windows, visit);
}

}  // namespace hone
