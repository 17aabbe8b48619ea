// The JSON form of the shared types, as the archive and both protocols hold them.
#pragma once

#include "evo/types/idea.hpp"
#include "evo/types/judgement.hpp"
#include "evo/types/prompt.hpp"
#include "util/json.hpp"

namespace kevo {

KEVO_DECLARE_JSON(Dim);
KEVO_DECLARE_JSON(Range);
KEVO_DECLARE_JSON(Tensor);
KEVO_DECLARE_JSON(Scalar);
KEVO_DECLARE_JSON(Case);
KEVO_DECLARE_JSON(BaselineSettings);
KEVO_DECLARE_JSON(HeaderFolder);
KEVO_DECLARE_JSON(Problem);
KEVO_DECLARE_JSON(Candidate);
KEVO_DECLARE_JSON(Kernel);
KEVO_DECLARE_JSON(Idea);
KEVO_DECLARE_JSON(Prompt);
KEVO_DECLARE_JSON(AgentCall);
KEVO_DECLARE_JSON(Reply);
KEVO_DECLARE_JSON(Ceilings);
KEVO_DECLARE_JSON(Environment);
KEVO_DECLARE_JSON(Resources);
KEVO_DECLARE_JSON(Measurement);
KEVO_DECLARE_JSON(Judgement);
KEVO_DECLARE_JSON(Interval);
KEVO_DECLARE_JSON(Check);
KEVO_DECLARE_JSON(CaseFigures);
KEVO_DECLARE_JSON(Confirmation);
KEVO_DECLARE_JSON(BaselineTime);
KEVO_DECLARE_JSON(MissingBaseline);
KEVO_DECLARE_JSON(Throttling);
KEVO_DECLARE_JSON(Sustained);
KEVO_DECLARE_JSON(Validation);

}  // namespace kevo
