// All of Starling's API.
#pragma once

#include <starling/assemble.hpp>
#include <starling/blas3.hpp>
#include <starling/callbacks.hpp>
#include <starling/cholesky.hpp>
#include <starling/distributed.hpp>
#include <starling/elementwise.hpp>
#include <starling/gemm.hpp>
#include <starling/io.hpp>
#include <starling/least_squares.hpp>
#include <starling/lu.hpp>
#include <starling/matrix.hpp>
#include <starling/memory.hpp>
#include <starling/mixed.hpp>
#include <starling/qr.hpp>
#include <starling/row_major.hpp>
#include <starling/runtime.hpp>
#include <starling/solve.hpp>
#include <starling/sparse.hpp>
#include <starling/trace.hpp>
#include <starling/tuning.hpp>
