from hoofprint.domain import resources


def test_sums_drop_zeros_and_leave_their_arguments_alone():
    total, amount = {"vcore": 2, "gpu": 1}, {"gpu": 1, "disk": 3}
    assert resources.subtract(total, amount) == {"vcore": 2, "disk": -3}
    assert resources.add(total, amount, times=2) == {"vcore": 2, "gpu": 3, "disk": 6}
    assert resources.add(total, amount, times=0) == total
    assert (total, amount) == ({"vcore": 2, "gpu": 1}, {"gpu": 1, "disk": 3})


def test_total_is_in_name_order_without_zeros():
    total = resources.total_of([{"vcore": 1, "gpu": 1}, {"gpu": -1, "disk": 2}])
    assert list(total.items()) == [("disk", 2), ("vcore", 1)]


def test_a_missing_type_is_no_room_but_no_bound():
    assert not resources.fits({"gpu": 1}, {"vcore": 1})
    assert resources.within({"gpu": 1}, {"vcore": 1}, {})
    assert not resources.exceeds({"gpu": 1}, {"vcore": 1})


def test_only_the_types_asked_for_count():
    assert resources.fits({"vcore": 1}, {"vcore": 1, "gpu": -1})
    assert resources.within({"vcore": 1}, {"vcore": 2, "gpu": 1}, {"vcore": 1, "gpu": 5})
    assert not resources.within({"vcore": 2}, {"vcore": 2}, {"vcore": 1})


def test_bounds_keep_their_zeros():
    assert resources.exceeds({"gpu": 1}, {"gpu": 0})
    assert resources.headroom({"gpu": 1, "vcore": 1}, {"gpu": 1, "vcore": 3, "disk": 1}) == {
        "gpu": 0,
        "vcore": -2,
    }
    assert resources.tightest([{"gpu": 0, "vcore": 5}, {"vcore": 3}]) == {"gpu": 0, "vcore": 3}
