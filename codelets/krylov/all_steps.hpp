// The lists from which the bodies of all steps are instantiated.
#pragma once

#include "codelets/krylov/bicg_steps.hpp"
#include "codelets/krylov/bicgstab_steps.hpp"
#include "codelets/krylov/cg_steps.hpp"
#include "codelets/krylov/chebyshev_steps.hpp"
#include "codelets/krylov/confirmation_steps.hpp"
#include "codelets/krylov/frame_steps.hpp"
#include "codelets/krylov/gmres_steps.hpp"
#include "codelets/krylov/minres_steps.hpp"

#define STARLING_FOR_EACH_SCALARS(apply)                                              \
  apply(FrameScalars) apply(ChebyshevScalars) apply(CgScalars) apply(BicgstabScalars) \
      apply(BicgScalars) apply(MinresScalars) apply(GmresScalars)

#define STARLING_FOR_EACH_STEP(vector, product, T) \
  STARLING_FRAME_STEPS(vector, product, T)         \
  STARLING_CONFIRMATION_STEPS(vector, product, T)  \
  STARLING_CHEBYSHEV_STEPS(vector, product, T)     \
  STARLING_CG_STEPS(vector, product, T)            \
  STARLING_MINRES_STEPS(vector, product, T)        \
  STARLING_GMRES_STEPS(vector, product, T)         \
  STARLING_BICGSTAB_STEPS(vector, product, T) STARLING_BICG_STEPS(vector, product, T)

#define STARLING_SKIP_STEP(Step, T)
