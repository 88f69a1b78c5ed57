# The public headers. Only these are installed, and only these can be seen from a parent project.
# In them, every name outside weft::detail is promised to users and needs a comment.
set(weft_headers_core core.hpp eigen.hpp
  graph/computation.hpp graph/elements.hpp graph/error.hpp graph/format.hpp
  graph/graph.hpp graph/kernel.hpp graph/op.hpp graph/plan.hpp graph/profile.hpp graph/program.hpp
  graph/random.hpp graph/ranks.hpp graph/shape.hpp graph/size.hpp graph/sizes.hpp
  graph/substitute.hpp graph/tensor.hpp graph/threads.hpp graph/type.hpp graph/value.hpp
  ops/arithmetic.hpp ops/arrange.hpp ops/broadcast.hpp ops/cast.hpp ops/convolution.hpp
  ops/custom_op.hpp ops/distributions.hpp ops/einsum.hpp ops/elementwise_op.hpp ops/exponential.hpp
  ops/functions.hpp ops/identity.hpp ops/index.hpp ops/linalg.hpp ops/losses.hpp ops/matmul.hpp
  ops/noise.hpp ops/operand.hpp ops/ops.hpp ops/reduce.hpp ops/reshape.hpp ops/scalar.hpp
  ops/select.hpp ops/slice.hpp ops/softmax.hpp ops/sort.hpp ops/transpose.hpp ops/window.hpp
  autodiff/autodiff.hpp autodiff/custom_gradient.hpp autodiff/grad.hpp autodiff/jacobian.hpp
  autodiff/loops/scan.hpp autodiff/loops/vmap.hpp
  autodiff/check/derivation.hpp autodiff/check/gradient.hpp autodiff/check/op.hpp
  autodiff/check/report.hpp autodiff/check/update.hpp
  io/arrays.hpp io/dot.hpp io/safetensors.hpp io/variables.hpp io/write_file.hpp
  models/layers/attention.hpp models/layers/convolution.hpp models/layers/dense.hpp
  models/layers/experts.hpp models/layers/initializers.hpp
  models/layers/recurrent.hpp models/layers/regularization.hpp models/layers/weighting.hpp
  models/training/batch_source.hpp models/training/fit.hpp models/training/lbfgs.hpp
  models/training/optimizers.hpp models/training/schedule.hpp models/training/summary.hpp)

set(weft_headers_weft weft.hpp
  io/plot/charts.hpp
  io/tables/read_table.hpp io/tables/table.hpp io/tables/write_table.hpp
  models/interface/learner.hpp models/interface/model.hpp models/interface/scores.hpp
  models/interface/settings.hpp
  models/mixture/em.hpp models/mixture/gmm.hpp models/mixture/mixture.hpp models/mixture/moe.hpp
  models/mlp/descent.hpp models/mlp/linear.hpp models/mlp/mlp.hpp
  models/neurons/neuron_rules.hpp models/neurons/neurons.hpp
  models/prepare/dataset.hpp models/prepare/encode.hpp models/prepare/linear_function.hpp
  models/prepare/schema.hpp models/prepare/schema_file.hpp
  models/prototypes/centre_start.hpp models/prototypes/competitive.hpp models/prototypes/kmeans.hpp
  models/prototypes/lvq.hpp models/prototypes/map_rules.hpp models/prototypes/som.hpp
  models/report/pages.hpp models/report/pictures.hpp models/report/results.hpp
  models/rules/extract.hpp models/rules/logic.hpp models/rules/m_of_n.hpp
  models/rules/rule_network.hpp models/rules/weighted_rules.hpp
  models/selection/catalog.hpp models/selection/compare.hpp
  models/series/forecast.hpp models/series/forecaster.hpp models/series/series.hpp
  models/svm/kernels.hpp models/svm/svm.hpp)

set(weft_headers_mpi mpi/world.hpp)
set(weft_headers_onnx onnx/export.hpp)

# Headers sit beside their sources, and are included as <weft/...> through links. include/ has a
# link to each public header, and internal/ one to each whole folder.
function(weft_link tree)
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/${tree}/weft)
  foreach(entry IN LISTS ARGN)
    get_filename_component(folder ${PROJECT_BINARY_DIR}/${tree}/weft/${entry} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${PROJECT_BINARY_DIR}/${tree}/weft/${entry} SYMBOLIC)
  endforeach()
endfunction()

weft_link(include ${weft_headers_core} ${weft_headers_weft} ${weft_headers_mpi} ${weft_headers_onnx})
weft_link(internal graph ops autodiff io models mpi onnx)

# Lets one of Weft's own targets include any header.
function(weft_sees_internals target)
  target_include_directories(${target} BEFORE PRIVATE ${PROJECT_BINARY_DIR}/internal)
endfunction()
