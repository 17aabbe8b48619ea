// How a call names a kernel, and how that kernel enters the archive and gets its verdict. All of
// these throw Error, worded for the model.
#pragma once

#include "daemon/tools/call.hpp"

namespace kevo::tools {

/// `kernel`, for a tool that takes no source.
Parameter kernel_id_parameter();
/// `source`, or `kernel` with `edits`; and `knobs`.
Parameters source_parameters();
/// Those, `parent` and `idea`, and then `more`.
Parameters kernel_parameters(const Parameters& more);

/// The call's problem's kernel whose id starts with that argument.
Kernel named_kernel(const Call& call, const std::string& argument = "kernel");

/// What the `source_parameters` describe.
Candidate described_candidate(const Call& call);

enum class Screening { wanted, not_wanted };

/// The kernel that the `kernel_parameters` describe. It becomes the call's and is archived. A
/// screening that is wanted is queued, unless it has a verdict.
Kernel take_kernel(Call& call, Screening screening = Screening::wanted);

/// The idea of this text, as an agent of the call tries it on `parent`. It may not be archived yet.
Idea agents_idea(const Call& call, const std::string& text, const Id& parent);

/// Those of the kernels that have no verdict and are not queued yet.
void queue_kernels(const Call& call, const std::vector<Kernel>& kernels, Purpose purpose,
                   std::vector<Idea> ideas = {});

/// Goes on once all of these queued kernels have a verdict.
void when_screened(Call& call, std::vector<Id> kernels, Task then);

/// Has the call tell of a compile error even if the device turns out to be absent.
void compile_if_no_device(Call& call, const Candidate& candidate, gpu::Product product);

}  // namespace kevo::tools
