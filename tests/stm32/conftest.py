from dataclasses import replace

import pytest
from shipped_boards import stm32

from edgealign import models


@pytest.fixture(scope="session")
def model():
    return models.load("default")


@pytest.fixture(scope="session")
def image(model):
    return stm32.build(model)


@pytest.fixture(scope="session")
def plant(model):
    """The model with C `statements` run whenever the host asks for an inference. They can see its `input`."""

    def planted(statements):
        wrapper = f"""
            #include "ea_model.h"
            void ea_model_run(const ea_model_input_t *input, ea_model_output_t *output, ea_model_arena_t *arena)
            {{
                {statements}
                ea_model_decide(input, output, arena);
            }}
        """
        sources = {**model.sources, "planted.c": wrapper}
        sources["ea_model.c"] = "#define ea_model_run displaced_run\n" + sources["ea_model.c"]
        return replace(model, sources=sources)

    return planted
