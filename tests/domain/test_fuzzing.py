import pytest

from tests.domain.fuzzing import FUZZERS, run


@pytest.mark.parametrize("fuzzer", FUZZERS)
def test_readers_give_only_clean_errors(fuzzer):
    for seed in range(400):
        run(fuzzer, seed)
