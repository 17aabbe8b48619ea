// Turns a PyTorch module's file, or a benchmark's problem, into a problem folder. The work is done
// by the package in python/kevo/, in a process of the Python that kevo.toml names. Failures throw
// Error.
#pragma once

#include <optional>
#include <string>

#include "evo/types/json.hpp"

namespace kevo::cli {

/// What is left out stays as it was when the folder was last written.
struct ImportOptions {
  std::string name;
  std::string folder;
  std::optional<Target> target;
  std::optional<std::string> settings;  ///< "batch_size=16,dim=512"
  std::optional<double> memory_gib;
  std::optional<std::string> dtype;
  std::optional<std::string> dynamic;  ///< "batch_size=1..64,length=1..2048"
  std::optional<std::string> cases;    ///< "batch_size=1:weight=9,batch_size=64"
};

bool is_module_file(const std::string& word);

/// The JSON definition or GPU MODE task.yml that the word is, or that its folder holds; or empty.
std::string benchmark_file(const std::string& word);

/// A module's file, or a benchmark's problem.
bool is_importable(const std::string& word);

/// Whether the file lies in a problem's folder.
bool is_part_of_problem(const std::string& file);

/// Writes the folder unless it is up to date, and never over edits. Returns `problem`, `folder`,
/// `target`, `precision`, `sizes`, `memory_bytes`, `written` and `edited`; and for a benchmark's
/// problem `cases`. A module that is too large for one problem becomes a work folder, and the
/// result is then its capture.json and `folder`.
Json import_module(const std::string& file, const ImportOptions& options = {});

/// The folder that stands for `file`: its own, if it is part of a problem, or else its import.
std::string folder_of_module(const std::string& file);

/// Runs a module on a request, and returns its answer. A plain name is a module of kevo.importer,
/// which `more_files` join. A name with a dot starts at the package kevo.
Json run_importer(const std::string& module, const Json& request, const Files& more_files = {});

}  // namespace kevo::cli
