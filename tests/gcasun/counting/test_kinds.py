import numpy as np

from gcasun.counting.kinds import by_examples, by_likeness


def clouds(*sizes, spread=0.1):
    kinds = np.arange(len(sizes)).repeat(sizes)
    noise = np.random.default_rng(0).normal(0, spread, (len(kinds), 20))
    return (5 * np.eye(20)[kinds] + noise).astype(np.float32), kinds


def test_likeness_numbers_kinds_from_the_commonest_however_many_objects_there_are():
    for factor in 1, 100:
        features, kinds = clouds(5 * factor, 20 * factor, 10 * factor)
        assert by_likeness(features).tolist() == np.array([2, 0, 1])[kinds].tolist()


def test_an_odd_view_makes_no_kind_and_there_are_sixteen_at_most():
    assert not by_likeness(clouds(200, 1)[0]).any()
    assert set(by_likeness(clouds(*[5] * 20)[0])) == set(range(16))
    assert [by_likeness(clouds(n)[0]).tolist() for n in (0, 1)] == [[], [0]]


def test_a_long_even_spread_is_one_kind_and_a_gap_in_it_makes_two():
    spread = np.linspace(0, 8, 80, dtype=np.float32)[:, None]
    assert not by_likeness(spread).any()
    assert by_likeness(np.delete(spread, np.s_[25:60], 0)).tolist() == [0] * 25 + [1] * 20


def test_a_kind_that_is_absent_takes_nothing_from_the_others():
    features, kinds = clouds(20, 1, 10)
    chosen = by_examples(features[kinds != 1], features[[0, 1, 20, 21]], np.array([0, 0, 1, 2]))
    assert chosen.tolist() == kinds[kinds != 1].tolist()


def test_a_kind_moves_from_an_untypical_example_to_its_members():
    objects = np.float32([*np.linspace(0, 1, 20), *np.linspace(3, 5, 20)])[:, None]
    chosen = by_examples(objects, np.float32([[1], [6]]), np.arange(2))
    assert chosen.tolist() == [0] * 20 + [1] * 20
