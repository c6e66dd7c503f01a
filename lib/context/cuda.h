/* Whether a context may lend its vectors to CUDA. */
#ifndef CONTEXT_CUDA_H
#define CONTEXT_CUDA_H

#include "context/context.h"

/* Fails unless skl_cuda_init has succeeded, which it does on all ranks or on none. */
skl_status context_check_cuda(const skl_context *context);

#endif
