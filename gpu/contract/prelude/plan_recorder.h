// Follows a kernel's source: the judge runs it on one GPU thread to learn the plan.
#pragma once

extern "C" __global__ void kevo_record_plan(kevo::PlanRecord* kevo_record, kevo::Address kevo_base,
                                            int kevo_multiprocessors, Args kevo_args) {
  Plan kevo_plan(*kevo_record, kevo_base, kevo_multiprocessors);
  plan(kevo_plan, kevo_args);
}

#ifdef KEVO_HAS_PREPARE
extern "C" __global__ void kevo_record_prepare(kevo::PlanRecord* kevo_record,
                                               kevo::Address kevo_base, int kevo_multiprocessors,
                                               Args kevo_args) {
  Plan kevo_plan(*kevo_record, kevo_base, kevo_multiprocessors);
  prepare(kevo_plan, kevo_args);
}

extern "C" {
__device__ unsigned long long kevo_prepared_bytes = PREPARED_BYTES;
}
#endif
