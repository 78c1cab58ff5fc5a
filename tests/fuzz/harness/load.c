#include "fuzz/harness/load.h"

#include <stdlib.h>
#include <unistd.h>

#include "fuzz/harness/target.h"
#include "synth/model/model_file.h"

void load_use(load_model *model)
{
    load_model again;
    failure why;
    expect(model_file_write(model, "once.json", &why) &&
               model_file_read(&again, "once.json", &why) &&
               model_file_write(&again, "twice.json", &why),
           "%s", why.text);
    decoder once = target_read("once.json"), twice = target_read("twice.json");
    expect(bytes_equal(once, twice), "a model changes when it is read and written");
    free((void *)once.at);
    free((void *)twice.at);
    model_free(&again);
    model_free(model);
}

void load_use_fitted(void)
{
    load_model model;
    failure why;
    if (access("fitted", F_OK))
        return;
    expect(model_file_read(&model, "fitted", &why), "%s", why.text);
    unlink("fitted");
    load_use(&model);
}
