// Each form is an indirect product over two tables: where each window starts in a padded image, and
// where each tap lies within a window. Only that padded image is ever copied, a few at a time.

#include <weft/graph/kernels/convolution.hpp>
#include <weft/graph/kernels/image_frame.hpp>
#include <weft/graph/kernels/transposition.hpp>

#include <memory>
#include <utility>

namespace weft {
namespace {

OffsetTable swapped(OffsetTable table) {
  for (Offsets& entry : table) std::swap(entry.a, entry.other);
  return table;
}

/// What the forms share. The scratch starts with the padded images.
template <class T>
class Convolver : protected ImageFrame {
 public:
  using ImageFrame::ImageFrame;

 protected:
  /// The entries of a table of windows that belong to the first `count` images.
  [[nodiscard]] std::span<const Offsets> of_images(const OffsetTable& table, Index count) const {
    return std::span(table).first(table.size() / at_once * count);
  }

  /// Calls `pass(first image, count, their padded elements)`. With `only_edges`, those are just the
  /// ones that share a window with some padding.
  template <class Pass>
  void read_images(Operands at, const Pass& pass, bool only_edges = false) const {
    T* padded = reinterpret_cast<T*>(at.scratch);
    if (is_padded()) {
      T* gap = padded;
      for_each_row(at_once, [&](Index /*own*/, Index place, Index size) {
        std::fill(std::exchange(gap, padded + place + size), padded + place, T{0});
      });
      std::fill(gap, padded + padded_size(), T{0});
    }
    for (Index first = 0; first < images; first += at_once) {
      const Index count = std::min(at_once, images - first);
      const T* x = at.input<T>(0) + first * image_size();
      if (is_padded())
        for_each_row(count, [&](Index own, Index place, Index size) {
          const Index margin = axes[0].reach() * size;
          const bool is_inner = only_edges && own >= margin && own + margin < image_size();
          const Index end = is_inner ? std::min(axes[1].reach() * channels, size) : size;
          std::copy_n(x + own, end, padded + place);
          if (is_inner) std::copy_n(x + own + size - end, end, padded + place + size - end);
        });
      pass(first, count, is_padded() ? padded : x);
    }
  }

  /// The product for each group, whose B and C both have a column for each filter.
  void multiply_groups(std::span<const Offsets> rows, std::span<const Offsets> steps, const T* x,
                       const T* b, T* c, bool adds) const {
    if (is_depthwise()) return multiply({rows, steps, filters, x, b, c, adds, true});
    const Index own = filters / groups;
    for (Index group = 0; group < groups; ++group)
      multiply({rows, steps, own, x + group * (channels / groups), b + group * own, c + group * own,
                adds});
  }

  IndirectFunction multiply = indirect_function(dtype_of<T>);
  TransposeFunction transpose = transpose_function(dtype_of<T>);
};

/// In a large image, the windows that meet no padding are read where they lie. For a depthwise
/// convolution, copying them would be a fifth of the work.
template <class T>
struct Forward : Convolver<T> {
  explicit Forward(const ConvolutionLayout& layout) : Convolver<T>(layout) {
    if (!this->is_padded() || this->pixels() < windows_in_a_pass) return;
    const auto& [down, across] = layout.axes;
    for (Index i = 0; const Offsets window : std::exchange(padded_windows, {})) {
      const Index top = i / across.output * down.stride - down.padding;
      const Index left = i++ % across.output * across.stride - across.padding;
      if (std::min(top, left) >= 0 && top + down.reach() < down.input &&
          left + across.reach() < across.input) {
        inner_windows.push_back({(top * across.input + left) * layout.channels, window.other});
      } else {
        padded_windows.push_back(window);
      }
    }
  }

  void operator()(Operands at) const {
    const T* w = at.input<T>(1);
    const bool has_inner_windows = !inner_windows.empty();
    const auto pass = [&](Index first, Index count, const T* x) {
      T* y = at.output<T>() + first * this->pixels() * this->filters;
      if (has_inner_windows)
        this->multiply_groups(inner_windows, inner_taps,
                              at.input<T>(0) + first * this->image_size(), w, y, false);
      this->multiply_groups(this->of_images(padded_windows, count), padded_taps, x, w, y, false);
    };
    this->read_images(at, pass, has_inner_windows);
  }

  OffsetTable padded_windows = this->windows();
  OffsetTable padded_taps = this->taps();
  OffsetTable inner_windows;
  OffsetTable inner_taps = this->taps_in_rows_of(this->axes[1].input);
};

/// The forward form for few filters, with the same bits. Each channel becomes a plane, so that
/// vectors can run along the windows. Those that wrap around the end of a row are dropped.
template <class T>
struct ForwardInPlanes : Convolver<T> {
  explicit ForwardInPlanes(const ConvolutionLayout& layout) : Convolver<T>(layout) {
    for (Index filter = 0; filter < layout.filters; ++filter)
      all_filters.push_back({filter, filter * this->span()});
    for (Offsets& step : all_taps)
      step = {step.other, step.a % layout.channels * plane + step.a / layout.channels};
  }

  void operator()(Operands at) const {
    const auto& [down, across] = this->axes;
    T* planes = reinterpret_cast<T*>(at.scratch);
    T* sums = planes + this->channels * plane;
    if (this->is_padded()) std::fill(planes, sums, T{0});
    const T* x = at.input<T>(0);
    T* y = at.output<T>();
    for (Index image = 0; image < this->images; ++image) {
      for (Index row = 0; row < down.input; ++row, x += across.input * this->channels) {
        this->transpose({x, across.input, this->channels, this->channels,
                         planes + (down.padding + row) * this->width + across.padding, plane});
      }
      this->multiply({all_filters, all_taps, this->span(), at.input<T>(1), planes, sums});
      for (Index row = 0; row < down.output; ++row, y += across.output * this->filters)
        this->transpose({sums + row * this->width, this->filters, across.output, this->span(), y,
                         this->filters});
    }
  }

  Index plane = this->height * this->width;
  OffsetTable all_filters;
  OffsetTable all_taps = this->taps();
};

/// Each pixel of Y is spread over its window, a run of memory at a time. Neighbouring windows
/// overlap, so they take turns.
template <class T>
struct Transposed : Convolver<T> {
  explicit Transposed(const ConvolutionLayout& layout) : Convolver<T>(layout) {
    const WindowAxis& across = layout.axes[1];
    const Index period = this->has_dense_rows() ? divide_up(across.taps, across.stride) : 1;
    for (Index first = 0; first < std::min(period, across.output); ++first)
      turns.push_back(swapped(this->windows(first, period)));
  }

  void spread(std::span<const Offsets> rows, Index step, const T* y, const T* w, T* x) const {
    x += all_taps[step].a;
    if (this->is_depthwise()) {
      const Offsets only{0, all_taps[step].other};
      return this->multiply({rows, {&only, 1}, this->channels, y, w, x, true, true});
    }
    const Index own = this->filters / this->groups;
    for (Index group = 0; group < this->groups; ++group) {
      this->multiply({rows, filters_of_a_group, run, y + group * own,
                      w + group * own * this->depth() + step, x + group * run, true});
    }
  }

  void operator()(Operands at) const {
    T* padded = reinterpret_cast<T*>(at.scratch);
    const T* w = at.input<T>(1);
    if (this->is_depthwise()) {
      this->transpose({w, this->filters, this->depth(), this->depth(), padded + this->padded_size(),
                       this->filters});
      w = padded + this->padded_size();
    }
    for (Index first = 0; first < this->images; first += this->at_once) {
      const Index count = std::min(this->at_once, this->images - first);
      T* x = at.output<T>() + first * this->image_size();
      T* sums = this->is_padded() ? padded : x;
      std::fill_n(sums, count * this->height * this->width * this->channels, T{0});
      for (Index step = 0; step < this->depth(); step += run) {
        for (const OffsetTable& turn : turns)
          spread(this->of_images(turn, count), step,
                 at.input<T>(0) + first * this->pixels() * this->filters, w, sums);
      }
      if (this->is_padded())
        this->for_each_row(count, [&](Index own, Index place, Index size) {
          std::copy_n(padded + place, size, x + own);
        });
    }
  }

  Index run =
      this->has_dense_rows() ? this->axes[1].taps * this->channels : this->channels / this->groups;
  std::vector<OffsetTable> turns;
  OffsetTable all_taps = this->taps();
  OffsetTable filters_of_a_group = this->own_filters();
};

/// Vectors run across the filters or, if those would leave more lanes idle, along the rows of the
/// windows. That gives the transpose, with the same bits.
template <class T>
struct OfFilters : Convolver<T> {
  OfFilters(const ConvolutionLayout& layout, Index wanted) : Convolver<T>(layout), rows(wanted) {
    constexpr Index ways = ways_of(dtype_of<T>);
    is_along_rows = this->has_dense_rows() && rows == this->depth() &&
                    5 * round_up(run, ways) * round_up(this->filters, 4) <
                        4 * run * round_up(this->filters, ways);
    if (is_along_rows) all_windows = swapped(all_windows);
  }

  void operator()(Operands at) const {
    const Index size = rows * this->filters;
    auto* totals = reinterpret_cast<double*>(
        at.scratch + round_up(this->padded_size() * Index{sizeof(T)}, alignment));
    T* sums = is_along_rows ? reinterpret_cast<T*>(totals + size) : at.output<T>();
    // A tile's rows of W are counted from its first.
    const Index first_row = rows < this->depth() ? at.first_row : 0;
    const std::span own_taps = std::span(all_taps).subspan(first_row, rows);
    LongProduct product(dtype_of<T>, sums, size, totals);
    this->read_images(at, [&](Index first, Index count, const T* x) {
      const T* y = at.input<T>(1) + first * this->pixels() * this->filters;
      product.add(
          this->of_images(all_windows, count), [&](std::span<const Offsets> some, bool adds) {
            if (!is_along_rows)
              return this->multiply_groups(own_taps, some, x, y, sums - first_row * this->filters,
                                           adds);
            for (Index step = 0; step < rows; step += run)
              this->multiply({all_filters, some, run, y, x + all_taps[step].a, sums + step, adds});
          });
    });
    product.finish();
    if (is_along_rows)
      this->transpose({sums, this->filters, rows, rows, at.output<T>(), this->filters});
  }

  Index rows;
  Index run = this->axes[1].taps * this->channels;
  bool is_along_rows = false;
  OffsetTable all_windows = this->windows();
  OffsetTable all_taps = this->taps();
  OffsetTable all_filters = this->own_filters();
};

/// Copies of the kernel share its tables.
template <class Form, class... Arguments>
Kernel shared_kernel(const Arguments&... arguments) {
  return [form = std::make_shared<const Form>(arguments...)](Operands at) { (*form)(at); };
}

}  // namespace

Kernel convolution_kernel(ConvolutionForm form, const ConvolutionLayout& layout,
                          const Type& result) {
  return dispatch_float(result.dtype, [&]<class T>(T) {
    if (form == ConvolutionForm::forward) {
      return ImageFrame(layout).prefers_planes(result.dtype)
                 ? shared_kernel<ForwardInPlanes<T>>(layout)
                 : shared_kernel<Forward<T>>(layout);
    }
    return form == ConvolutionForm::transposed
               ? shared_kernel<Transposed<T>>(layout)
               : shared_kernel<OfFilters<T>>(layout, result.shape[0]);
  });
}

Index convolution_scratch_bytes(ConvolutionForm form, const ConvolutionLayout& layout,
                                const Type& result) {
  const ImageFrame frame(layout);
  const Index bytes = element_bytes(result.dtype);
  if (form == ConvolutionForm::forward && frame.prefers_planes(result.dtype))
    return frame.planes_size() * bytes;
  const Index padded = round_up(frame.padded_size() * bytes, alignment);
  if (form == ConvolutionForm::of_filters) return padded + result.shape.size() * (bytes + 8);
  return padded + (frame.is_depthwise() ? frame.depth() * frame.filters * bytes : 0);
}

}  // namespace weft
