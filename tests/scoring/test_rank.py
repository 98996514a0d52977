from hypothesis import given
from hypothesis import strategies as st

from fairray.scoring.rank import Rank


def dealt(costs, world, size):
    ranks = (Rank(None, None, None, size, index, world) for index in range(world))
    return [rank.micro_batches(range(len(costs)), costs) for rank in ranks]


@given(st.lists(st.integers(1, 99), max_size=20), st.integers(1, 4), st.integers(1, 5))
def test_every_item_is_dealt_once_and_all_ranks_make_as_many_calls(costs, world, size):
    shares = dealt(costs, world, size)
    batches = [batch for share in shares for batch in share]

    assert sorted(item for batch in batches for item in batch) == list(range(len(costs)))
    assert all(len(batch) <= size for batch in batches)
    assert {len(share) for share in shares} == {-(-len(costs) // (world * size))}


def test_a_long_example_is_set_against_several_short_ones():
    assert dealt([10, 30, 10, 10], world=2, size=8) == [[[1]], [[3, 2, 0]]]
