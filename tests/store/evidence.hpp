// Writes evidence straight to an archive, as kevod would.
#pragma once

#include "store/batch.hpp"

namespace kevo::test {

inline void put_screening(Batch& batch, const ProblemRecord& record, const Kernel& kernel,
                          const Judgement& judgement, const Provenance& provenance = {}) {
  batch.finish_job(batch.queue_job(kernel, Purpose::screen, provenance), judgement);
  batch.put_evidence(record, kernel, {.judgement = judgement, .when = kernel.created});
}

inline void put_confirmation(Batch& batch, const ProblemRecord& record, const Kernel& kernel,
                             const Confirmation& confirmation, Timestamp when,
                             const Id& rival = {}) {
  batch.put_evidence(
      record, kernel,
      {.purpose = Purpose::confirm, .confirmation = confirmation, .rival = rival, .when = when});
}

}  // namespace kevo::test
