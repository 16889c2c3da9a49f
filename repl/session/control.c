#include "repl/session/control.h"

void process_control_reset(struct process_control *control)
{
    sampler_destroy(TAKE(control->sampler));
    sampling_deinit(&control->sampling);
    control->process_name = NULL;
    control->launched = NULL;
    control->holds_process = control->is_starting = false;
    control->breakpoints.count = 0;
}
