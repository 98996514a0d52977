from hypothesis import given
from hypothesis import strategies as st

from fairray.scoring.rank import Rank


def assign(costs, world, size):
    ranks = (Rank(None, None, None, size, index, world) for index in range(world))
    return [rank.micro_batches(range(len(costs)), costs) for rank in ranks]


@given(st.lists(st.integers(1, 99), max_size=20), st.integers(1, 4), st.integers(1, 5))
def test_every_item_is_assigned_once_and_ranks_get_equal_batch_counts(costs, world, size):
    shares = assign(costs, world, size)
    batches = [batch for share in shares for batch in share]

    assert sorted(item for batch in batches for item in batch) == list(range(len(costs)))
    assert all(len(batch) <= size for batch in batches)
    assert {len(share) for share in shares} == {-(-len(costs) // (world * size))}


def test_a_long_example_is_balanced_by_several_short_ones():
    assert assign([10, 30, 10, 10], world=2, size=8) == [[[1]], [[3, 2, 0]]]
