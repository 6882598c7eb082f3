// Every released name of the C++ interface, as a program may use it. Nothing here runs, and no line may go.
#include <iostream>
#include <poolfft/policy.hpp>
#include <poolfft/poolfft.hpp>
#include <poolfft/starpu.hpp>
#include <tuple>

namespace poolfft::released {

using Complex = std::complex<double>;

template <class... Values>
void use(const Values&... /*values*/) {}

/// Programs may fill a struct by position as well as by name.
template <class Type, class Fields>
void fill_by_position(Fields fields) {
  std::apply([](const auto&... field) { use(Type{field...}); }, fields(Type{}));
}

#define FIELDS(Type, ...) fill_by_position<Type>([](const Type& _) { return std::tie(__VA_ARGS__); })

void options() {
  FIELDS(RuntimeOptions, _.workers, _.devices, _.policy, _.grain, _.transport, _.inject, _.stats, _.fusion,
         _.codelet, _.simd, _.ranks_per_node, _.wave_buffers, _.synchronous_sends, _.trace, _.timeout,
         _.join_timeout, _.resilient, _.device_memory, _.flags, _.wisdom, _.effort, _.waves, _.block,
         _.tolerance);
  FIELDS(PlanOptions, _.input, _.output, _.input_strides, _.output_strides, _.real_axis, _.norm,
         _.overwrite_input, _.grain, _.fusion, _.decomposition, _.process_grid, _.free_output, _.resilient,
         _.kinds, _.padded_shape, _.modes, _.effort, _.tuning_seconds, _.waves, _.block, _.tolerance);
  FIELDS(CallOptions, _.norm, _.overwrite_input, _.stream, _.progress, _.reload);
  FIELDS(Scenario, _.direction, _.in_place, _.ranks, _.rank, _.runtime);
  FIELDS(TuneOptions, _.comparison_rounds, _.exhaustive, _.progress);
  FIELDS(Rates, _.workers, _.flops, _.memory, _.cache, _.strided_memory, _.cache_bytes, _.worker_cache_bytes,
         _.link, _.message_seconds, _.task_seconds);
  use(Norm::backward, Norm::ortho, Norm::forward, Norm::none, Direction::forward, Direction::backward);
  use(Fusion::automatic, Fusion::fused, Fusion::unfused, Effort::estimate, Effort::measure);
  use(Decomposition::automatic, Decomposition::slabs, Decomposition::pencils);
  use(AxisKind::periodic, AxisKind::none, AxisKind::dct1, AxisKind::dct2, AxisKind::dct3, AxisKind::dct4,
      AxisKind::dst1, AxisKind::dst2, AxisKind::dst3, AxisKind::dst4);
  use(grain::automatic, grain::line, grain::plane, grain::stage, Strides{4, 2U, 1L});
  use(ElementType::float32, ElementType::float64, ElementType::complex64, ElementType::complex128);
}

void boxes_and_errors(const Box& box, const Error& error) {
  FIELDS(Box, _.start, _.shape);
  FIELDS(Point, _.index, _.wavenumber, _.offset);
  const auto [z, y, x] = Index3{1, 2U, Index{3}};
  use(z, y, x, box.shape.product(), box.empty(), box.size(), box.end(0), box == Box{}, box != Box{});
  use(intersection(box, box), dense_strides(box.shape), to_string(box), to_string(box.shape),
      wavenumber(1, 2));
  use(Points{box, box.shape, box.shape}.at(box.start), std::cout << box << box.shape);
  use(error.kind(), error.ranks(), static_cast<const std::runtime_error&>(error),
      Error{ErrorKind::argument, "", {0}});
  use(ErrorKind::setting, ErrorKind::limit, ErrorKind::memory, ErrorKind::unavailable, ErrorKind::failure);
}

void runtimes(const Runtime& runtime) {
  use(Runtime{}, Runtime{RuntimeOptions{}}, Runtime{MPI_COMM_WORLD}, Runtime{MPI_COMM_WORLD, {.workers = 1}});
  use(runtime.rank(), runtime.ranks(), runtime.workers(), runtime.info(), runtime.communicator(), version());
  FIELDS(RuntimeInfo, _.nodes, _.policy, _.transport, _.worker_cpus, _.worker_limit, _.numa_nodes, _.l1_bytes,
         _.l2_bytes, _.l3_bytes, _.processor, _.simd_target, _.simd_targets, _.versions, _.devices,
         _.timeout);
  FIELDS(DeviceInfo, _.kind, _.name, _.memory_bytes);
}

void plans(const Runtime& runtime, const Box& box, std::vector<double>& field, Complex* spectrum) {
  Plan<double> plan{runtime, {4, 4, 4}, {.input = box, .output = box, .input_strides = {16, 4, 1}}};
  use(Plan<float>{runtime, box.shape}, Plan<std::complex<float>>{runtime, box.shape},
      Plan<Complex>{runtime, box.shape});
  use(RealToRealPlan<double>{runtime, box.shape, {}}, Redistribution<Complex>{runtime, box.shape, {}});
  use(plan.shape(), plan.spectrum_shape(), plan.input_box(), plan.output_box(), plan.input_strides(),
      plan.output_strides(), plan.input_points(), plan.output_points(), plan.buffer_size(),
      plan.workspace_bytes(), plan.statistics(), plan.rank_speeds(), plan.suggest_boxes(), plan.choice());
  FIELDS(Boxes, _.input, _.output);

  const Array<Plan<double>::input_type> array = plan.make_input();
  const Buffer<double, Plan<double>::output_type> buffer = plan.make_buffer();
  const ArrayView<double> view{array.data(), array.size(), array.box(), array.strides()};
  use(view.begin(), view.end(), view[0], view(0, 0, 0), buffer.data(), buffer.size());
  plan.forward(buffer.input(), buffer.output());
  plan.forward(ArrayRef<const double>{field}, plan.make_output(),
               {.norm = Norm::ortho, .overwrite_input = true});
  plan.backward(spectrum, array);
  plan.forward_batch({field, array}, Batch<Complex>{spectrum, 2, 64});
  plan.backward_batch(std::vector{spectrum}, {field});
  plan.convolve(field, field, [](const Tile&, TileView<Complex>) {}, {});
  if (const std::optional<Recovery<Plan<double>>> left = plan.recovery())
    use(left->lost, left->runtime, left->plan, left->input, left->output);
}

void named_state(const Runtime& runtime, const Plan<double>& plan, std::vector<double>& field, int step) {
  State state{runtime, State::SetUp{[&](State& self) {
                self.add("field", plan.input_domain(), field);
                self.add_value("step", step);
              }}};
  state.save();
  use(state.runtime(), state.lost(), state.is_restoring(), state.speeds(), state.recover(),
      state.rebalance(1));
  if (const auto left = Plan<double>{runtime, plan.shape()}.recovery())
    use(left->inputs, left->outputs, left->convolved);
}

void graphs(const Runtime& runtime, const Plan<Complex>& plan, Complex* field) {
  const auto function = [](const Tile& tile, TileView<Complex> view) {
    use(tile.box(), tile.row_length(), tile.first_x(), tile.kx(), tile.ky(), tile.kz(), tile.stream());
    for (const Row row : tile)
      use(view[row], view(row.z, row.y, 0), view.data(), view.strides(), row.kz, row.ky);
    return std::array{0.0, 1.0};
  };
  Graph graph{runtime};
  graph.forward(plan, field, field, {});
  graph.backward(plan, field, field, {});
  graph.convolve(plan, field, field, movable(function), {});
  graph.apply(
      Domain{plan.input_domain()}, [](const Tile&, auto, auto) {}, reads(field), writes(field));
  const Reduction reduction = graph.reduce(Combine::sum, plan.output_domain(),
                                           movable(with_device_form(function, function)), writes(field));
  graph.await(reduction);
  graph.prepare();
  graph.write_dot(std::cout);
  Future future = runtime.submit(graph);
  future.wait();
  use(future.test(), graph.statistics(), reduction.value(), reduction.value(1), Combine::min, Combine::max);
  use(Future{}, Reduction{}, Domain{}, Tile{{}, {}, nullptr});
}

void spectra(const Runtime& runtime, const std::vector<Index3>& modes) {
  FIELDS(Sphere, _.cutoff, _.shift, _.basis);
  use(PlanOptions{.split_nyquist = true, .sphere = Sphere{1}, .mode_list = modes}, ModeList{modes}.data,
      ModeList{}.size);
  const Plan<double> plan{runtime, {4, 4}, {.input = plane_box({0, 0}, Index2{4, 4})}};
  use(plan.is_packed(), plan.make_input()(0, 0), RealToRealPlan<float>{runtime, {4, 4}, {}},
      Redistribution<float>{runtime, {4, 4}, {}});
}

void round_trips(const Runtime& runtime, const Plan<Complex>& plan, Complex* field, double* own) {
  const auto one = [](const Tile& tile, TileView<Complex> view) {
    use(tile.batch_index(), tile.is_packed(), view(0, 0));
  };
  const auto two = [](const Tile&, auto, auto) {};
  const std::vector<Array<Complex>> inputs = plan.make_inputs(2);
  const std::vector<Array<Complex>> outputs = plan.make_outputs(2);
  plan.convolve(fields(field, field), fields(field), whole_lines(0, two), {});
  plan.convolve_batch(inputs, inputs, with_arrays(two, reads(own)), {});
  plan.through_space(field, field, whole_lines(1, movable(one)), {});
  plan.through_space(fields(field), fields(), with_arrays(two, writes(own)), {});
  plan.through_space_batch(outputs, outputs, one, {});
  Graph graph{runtime};
  graph.convolve(plan, fields(field), fields(field, field), two, {});
  graph.convolve(plan, field, field, multiply_by(own, Index3{1, 0, 0}));
  graph.convolve_batch(plan, inputs, inputs, one, {});
  graph.through_space(plan, field, field, one, {});
  graph.through_space(plan, fields(field), fields(field), one, {});
  graph.through_space_batch(plan, outputs, outputs, one, {});
}

void statistics(const Statistics& run) {
  FIELDS(Statistics, _.policy, _.stages, _.ranks);
  FIELDS(RankStatistics, _.node, _.workers, _.tasks_moved, _.tasks_retried, _.bytes_sent, _.messages_sent,
         _.control_bytes_sent, _.control_messages_sent, _.bytes_copied, _.seconds, _.faults_fired);
  FIELDS(WorkerStatistics, _.tasks, _.busy_seconds, _.idle_seconds, _.finish_seconds, _.device, _.seconds,
         _.is_retired, _.bytes_packed, _.packing_seconds);
  use(run.seconds(), run.tasks(), run.tasks("Z"), run.tasks_moved(), run.bytes_sent(),
      run.finish_gap_seconds(), run.to_json());
}

void descriptions_and_tuning(const Runtime& runtime, const Index3& shape, const PlanChoice& choice) {
  constexpr ElementType type = element_type_of<float>();
  write_dot(std::cout, type, shape, {}, {});
  use(describe(type, shape, {}, {}), estimate(type, shape, Rates{}, {}, {}),
      tune(runtime, type, shape, {}, {}));
  use(choice == PlanChoice{}, choice != PlanChoice{}, to_string(choice));
  FIELDS(PlanDescription, _.shape, _.spectrum_shape, _.decomposition, _.workers, _.input_box, _.output_box,
         _.stages, _.tasks, _.input_bytes, _.output_bytes, _.buffer_bytes, _.workspace_bytes, _.crossings,
         _.messages, _.bytes_sent, _.wisdom);
  FIELDS(StageDescription, _.name, _.source, _.destination, _.codelet, _.home, _.tile, _.tasks);
  FIELDS(PlanEstimate, _.stages, _.total, _.bottleneck);
  FIELDS(StageEstimate, _.name, _.arithmetic, _.memory, _.scheduling, _.network, _.seconds);
  FIELDS(PlanChoice, _.process_grid, _.waves, _.block, _.task_bytes, _.fusion, _.fftw_only);
  FIELDS(TuningTrial, _.step, _.choice, _.outcome, _.modelled_seconds, _.seconds, _.ratio);
  FIELDS(TuningReport, _.choice, _.trials, _.seconds, _.given, _.is_kept, _.wisdom_path, _.comparison,
         _.combinations);
  FIELDS(TuningReport::Contender, _.name, _.choice, _.seconds);
  using Outcome = TuningTrial::Outcome;
  use(Outcome::best, Outcome::no_gain, Outcome::pruned, Outcome::no_time, Outcome::no_memory);
}

using namespace policies;

class OwnPolicy : public Policy {
 public:
  [[nodiscard]] bool balances() const noexcept override { return true; }
  [[nodiscard]] bool fixed_shares() const noexcept override { return false; }
  [[nodiscard]] bool barriers() const noexcept override { return false; }
  [[nodiscard]] Pick pick(const Offer& offer, Random& random) const noexcept override {
    use(offer.begin(), offer.end(), random.next(), random.below(2), random.fraction(), random.split(1));
    return {};
  }
  [[nodiscard]] int choose_whom_to_ask(const Search& /*search*/, Random& /*random*/) const noexcept override {
    return Search::nobody;
  }
  [[nodiscard]] bool accept(const Move& /*move*/) const noexcept override { return true; }
};

void own_policies() {
  register_policy("own", [] { return std::make_unique<OwnPolicy>(); });
  FIELDS(Candidate, _.stage, _.home, _.ready, _.heavy, _.needs_copies);
  FIELDS(Offer, _.candidates, _.count, _.rank, _.worker, _.worker_is_device);
  FIELDS(Pick, _.candidate, _.anywhere);
  FIELDS(Search, _.rank, _.ranks, _.nodes, _.last_asked, _.last_gave);
  FIELDS(Move, _.compute_here, _.transfer_here, _.finish_there, _.finish_here);
}

void among_starpu_tasks(const Runtime& runtime, Graph& graph, starpu_data_handle_t handle) {
  starpu::submit(runtime, graph, {starpu::Access{.handle = handle, .mode = STARPU_RW}}).wait();
}

}  // namespace poolfft::released

POOLFFT_EXPORT_POLICY(poolfft::released::OwnPolicy)
