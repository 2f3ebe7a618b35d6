#include "optics/fused_pass.hpp"

#include <algorithm>
#include <bit>
#include <future>

#include "core/text.hpp"
#include "device/buffer.hpp"
#include "device/runtime_kernel.hpp"
#include "fft/line_planner.hpp"
#include "fft/line_tables.hpp"

namespace coldfield::optics {
namespace {

int element_bytes(const WorkKind& kind) { return kind.single_precision ? 8 : 16; }

#if COLDFIELD_CUDA
class CompiledPass : public FusedPass {
 public:
  CompiledPass(const WorkKind& kind, const Lines& lines, const fft::LineLayout& layout)
      : lines_(lines),
        shape_{.blocks = ceil_div(Index{lines.count} * lines.planes, layout.lines),
               .threads = layout.block_threads(),
               .shared_bytes = layout.shared_elements() * element_bytes(kind),
               .early = true},
        source_(fused_source(kind, lines, layout)),
        // A job's passes compile side by side, into the cache.
        compiled_(std::async(std::launch::async, cuda::compile, source_, cuda::limits().compute_capability)) {
    const std::vector<Complex> precise = fft::twiddle_table(layout);
    std::vector<ComplexOf<float>> narrow;
    for (const Complex value : precise) narrow.push_back(value.as<float>());
    twiddles_ = {Device::gpu, kind.single_precision ? std::as_bytes(std::span(narrow))
                                                    : std::as_bytes(std::span(precise))};
  }

  Index threads() const override { return shape_.blocks * shape_.threads; }
  void launch(const void* work, void* thread_sums) override {
    if (!kernel_) {
      compiled_.wait();
      kernel_.emplace(source_, shape_.shared_bytes);
    }
    Lines lines = lines_;
    const void* twiddles = twiddles_.data();
    kernel_->launch(shape_, {const_cast<void*>(work), &lines, &twiddles, &twiddles, &thread_sums});
  }

 private:
  Lines lines_;
  cuda::LaunchShape shape_;
  std::string source_;
  std::future<std::string> compiled_;
  std::optional<cuda::RuntimeKernel> kernel_;
  Buffer<std::byte> twiddles_;
};
#endif

}  // namespace

std::optional<fft::LineLayout> fused_layout(const WorkKind& kind, const Lines& lines,
                                            const cuda::Limits& card) {
  if (lines.size < 2) return std::nullopt;
  // A round count of lines, so that similar jobs share their compiled kernels.
  const auto count = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(lines.count) * lines.planes));
  const fft::LineProblem problem{lines.size, count, kind.axis == 0 ? 1 : count + 1, element_bytes(kind),
                                 false};
  std::vector<fft::LineLayout> layouts = candidate_layouts(problem, card);
  std::erase_if(layouts,
                [](const fft::LineLayout& layout) { return layout.cluster > 1 || layout.holds_tables; });
  if (layouts.empty()) return std::nullopt;
  // What is read in the last stage needs registers of its own.
  const auto roomy = std::ranges::find_if(layouts, [&](const auto& layout) {
    return !kind.reads_late || (layout.largest_radix() <= 16 && layout.last_radix() <= 8);
  });
  return with_padding(roomy != layouts.end() ? *roomy : layouts[0], element_bytes(kind));
}

std::string fused_source(const WorkKind& kind, const Lines& lines, const fft::LineLayout& layout) {
  const auto flag = [](const char* name, bool value) {
    return cat("static constexpr bool ", name, value ? " = true;\n" : " = false;\n");
  };
  const auto whole = [&](Span span) { return span.first == 0 && span.count == lines.size; };
  return cat("#include \"optics/fused_line.hpp\"\nusing namespace coldfield;\nstruct Plan {\n",
             "using Real = ", kind.single_precision ? "float" : "double",
             ";\nusing Work = optics::", kind.name, "<Real>;\n",
             "static constexpr fft::LineLayout layout() { return ", fft::source(layout), "; }\n",
             flag("backward", lines.backward), flag("whole_in", whole(lines.in)),
             flag("whole_out", whole(lines.out)), "};\nusing Value = ComplexOf<Plan::Real>;\n",
             "extern \"C\" __global__ void __launch_bounds__(", layout.block_threads(), ", ",
             layout.resident_blocks, ")\n",
             "kernel(const Plan::Work work, const optics::Lines lines, const Value* a, const Value* b, "
             "Plan::Real* sums) {\n",
             "  extern __shared__ Value shared[];\n  optics::run_fused_line<Plan>(work, lines, a, b, sums, "
             "shared);\n}\n");
}

std::unique_ptr<FusedPass> FusedPass::make([[maybe_unused]] const WorkKind& kind,
                                           [[maybe_unused]] const Lines& lines) {
#if COLDFIELD_CUDA
  if (const auto layout = fused_layout(kind, lines, cuda::limits()))
    return std::make_unique<CompiledPass>(kind, lines, *layout);
#endif
  return nullptr;
}

}  // namespace coldfield::optics
