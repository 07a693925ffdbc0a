#pragma once

#include <cstdint>
#include <string_view>

namespace castlint {

// What calling a library's function or class does.
enum class Behaviour : uint8_t {
  Plain,  // nothing that concerns tensors, also as a context or a decorator
  ReturnsArgument,
  Iterates,  // over the elements of its first argument
  Chains,    // over those of each
  Copies,
  CallsArgument,
  Spawns,   // calls its argument with a rank
  Reads,    // leaves its arguments as they are
  Tracing,  // whether the code is being traced or compiled, which is taken not to be so
  Record,   // has its keywords as attributes
  RecordType,
  LoadsSettings,  // from an open file
  NeutralContext,
  GradMode,
  Autocast,
  ChangesContext,  // autocast, or where tensors are made, in a way that is not followed
  HostOnly,        // reads tensors through NumPy
  Together,        // takes tensors from one device, and gives tensors there
  Table,
  FloatArray,
  Image,
  Pixels,
  Loader,
  Collates,
  TensorDataset,
  PartOfDataset,
  ImageDataset,
  Transform,
  Model,  // a module whose layers are not seen
  Pretrained,
  Tokenizer,
  Metric,  // with the detail `counts`, its state has no dimensions
  Generator,
  SetsGeneratorState,
  Distribution,
  Optimizer,
  Scheduler,  // of the learning rate
  Scaler,
  Sharded,
  Engine,
  Accelerator,
  TransformersTrainer,
  Fabric,
  LightningTrainer,
  LightningModule,
  PlainBase,  // a base class that adds nothing of concern
};

struct LibraryRow {
  Behaviour behaviour = Behaviour::Plain;
  std::string_view detail{};
};

// The row of libraries.tsv for a dotted path; Plain without one.
LibraryRow library_row(std::string_view path);
// Whether a row names something in this top-level package.
bool has_library_rows(std::string_view package);

}  // namespace castlint
