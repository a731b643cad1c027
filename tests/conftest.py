import gc

import pytest

from sims.engine.kernels import machine_code
from sims.engine.kernels.kernel import Kernel

# As the command line does: the tests compile thousands of rules, and Python would keep looking through them all.
gc.set_threshold(100_000, 30)


@pytest.fixture(scope="session", autouse=True)
def kernels_get_what_they_declare():
    """Any other call would make a user wait for numba, since installing compiles only what is declared."""
    prepared, seen = Kernel.prepared, set()

    def checked(kernel, work, *arguments):
        if (call := (kernel.function, machine_code.signature_of(arguments))) not in seen:
            assert call[1] == machine_code.declared(kernel.function), kernel.function
            seen.add(call)
        return prepared(kernel, work, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "prepared", checked)
        yield
