! The Krylov methods: the name of the generic routine, its name in C, and its wrappers.
#define METHOD starling_cg
#define C_NAME "starling_cg"
#define ON_SPARSE cg_sparse
#define ON_DENSE cg_dense
#define ON_OPERATOR cg_operator
#include "starling_method.inc"

#define METHOD starling_bicgstab
#define C_NAME "starling_bicgstab"
#define ON_SPARSE bicgstab_sparse
#define ON_DENSE bicgstab_dense
#define ON_OPERATOR bicgstab_operator
#include "starling_method.inc"

#define METHOD starling_bicg
#define C_NAME "starling_bicg"
#define ON_SPARSE bicg_sparse
#define ON_DENSE bicg_dense
#include "starling_method.inc"

#define METHOD starling_minres
#define C_NAME "starling_minres"
#define ON_SPARSE minres_sparse
#define ON_DENSE minres_dense
#define ON_OPERATOR minres_operator
#include "starling_method.inc"

#define METHOD starling_gmres
#define C_NAME "starling_gmres"
#define ON_SPARSE gmres_sparse
#define ON_DENSE gmres_dense
#define ON_OPERATOR gmres_operator
#include "starling_method.inc"
