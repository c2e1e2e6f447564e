from liv_gui.workers.mailbox import Mailbox


def test_the_newest_items_stay_in_their_order():
    box = Mailbox()
    assert [box.put(number, capacity=3) for number in range(5)] == [True, False, False, False, False]
    assert box.take() == 2 and box.filled
    box.put(5)
    assert (box.take(), box.take(), box.filled) == (5, None, False)
