#pragma once

#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class TransformFlags {
 public:
  explicit TransformFlags(CLI::App& app) {
    app.add_option(
           "IN", request_.input,
           "A .npy or MRC file, FILE[:/DATASET] in HDF5, netCDF-4 or MATLAB v7.3, raw data with --shape and "
           "--dtype, or - for standard input")
        ->required()
        ->type_name("");
    app.add_option("OUT", request_.output,
                   "The .npy file or FILE.h5[:/DATASET] to write, which may be IN, or - for standard output")
        ->required()
        ->type_name("");
    app.add_flag("--inverse", request_.inverse, "ifftn, or irfftn with --real");
    app.add_flag("--real", request_.real, "rfftn, or irfftn with --inverse");
    add_value(
        app, "--nx", "N", "The length of irfftn's last axis (default: 2 (m - 1) for m modes)",
        [this](const std::string& text) { request_.nx = parse_integer("--nx", text, 1, Index{1} << 24); });
    add_value(app, "--axes", "LIST", "The axes to transform, such as 1,2 or -2,-1 (default: all)",
              [this](const std::string& text) { request_.axes = parse_axes(text); });
    add_value(app, "--fill", "VALUE", "What takes the place of missing values, NaN and infinity",
              [this](const std::string& text) { request_.fill = parse_number("--fill", text, -1e38, 1e38); });
    add_choice(app, "--norm", "backward (default), ortho, forward, or none for no scaling",
               request_.plan.norm,
               {{"backward", Norm::backward},
                {"ortho", Norm::ortho},
                {"forward", Norm::forward},
                {"none", Norm::none}});
    CLI::Option* shape = add_value(app, "--shape", "NZxNYxNX", "The shape of raw input, last axis fastest",
                                   [this](const std::string& text) { raw_.shape = parse_lengths(text); });
    CLI::Option* dtype = add_value(app, "--dtype", "TYPE", "The type of raw input, such as float32 or '>i2'",
                                   [this](const std::string& text) { store_dtype(text); });
    shape->needs(dtype);
    dtype->needs(shape);
    add_decomposition_flags(app, request_.plan);
    add_progress_flag(app, request_.progress);
  }

  Request finish(const RuntimeOptions& runtime) {
    if (request_.nx && !(request_.inverse && request_.real)) refuse("--nx needs --inverse and --real");
    if (!raw_.shape.empty()) request_.raw_format = raw_;
    request_.runtime = runtime;
    return request_;
  }

 private:
  void store_dtype(const std::string& text) {
    const std::optional<Dtype> dtype = parse_dtype(text);
    if (!dtype)
      refuse(fmt::format("--dtype: '{}' is not one of {}, or a code such as '>i2'", text, dtype_names()));
    raw_.dtype = *dtype;
  }

  TransformRequest request_;
  ArrayFormat raw_;
};

}  // namespace poolfft::cli
